#include "render/trace/bsdf.h"

static float fraction_at(const sst_tracer *tracer, const sst_tracer_hit *hit, sst_input_kind kind)
{
    float value = sst_input_at(tracer->textures, &hit->spot, kind)[0];
    return value > 0 ? SST_MIN(value, 1) : 0;
}

static sst_rgb colour_at(const sst_tracer *tracer, const sst_tracer_hit *hit, sst_input_kind kind,
                         float most)
{
    return sst_rgb_within(sst_input_at(tracer->textures, &hit->spot, kind), most);
}

// Schlick's Fresnel term is F = F0 + (F90 - F0) w, with this weight w = (1 - cosine)^5.
static double schlick_weight(double cosine)
{
    double rest = 1 - cosine;
    return rest * rest * rest * rest * rest;
}

// Sets a lobe, and returns about how much it reflects. The Fresnel weight is scaled down with
// roughness, because a rough surface turns few of its facets to a grazing angle.
static float set_lobe(sst_ggx_lobe *lobe, sst_rgb head_on, sst_rgb grazing, double roughness,
                      double cosine)
{
    *lobe = (sst_ggx_lobe){head_on, grazing, roughness * roughness, 0};
    return sst_brightest(sst_mix(head_on, grazing, schlick_weight(cosine) * (1 - roughness)));
}

void sst_bsdf_at(const sst_tracer *tracer, const sst_tracer_hit *hit, sst_vec3 direction,
                 double least_roughness, sst_bsdf *bsdf)
{
    // Near a silhouette a smooth normal may face away from the eye.
    sst_vec3 normal = sst_hit_normal(tracer, hit);
    double lean = sst_dot(normal, direction) + 0.02;
    if (lean > 0) {
        normal = sst_unit(sst_add_scaled(normal, direction, -lean));
    }
    bsdf->axes = sst_axes_about(normal);
    bsdf->eye = sst_mat3_apply(sst_mat3_transpose(bsdf->axes), sst_scale(direction, -1));
    bsdf->emission = colour_at(tracer, hit, SST_IN_EMISSIVE, 1e9F);
    bsdf->occlusion = fraction_at(tracer, hit, SST_IN_OCCLUSION);

    // A dielectric has F0 = ((ior - 1) / (ior + 1))^2. Its F90 is 1, but fades as the ior nears 1,
    // where nothing is reflected.
    sst_rgb base = colour_at(tracer, hit, SST_IN_DIFFUSE, 1);
    float ior = sst_input_at(tracer->textures, &hit->spot, SST_IN_IOR)[0];
    float ratio = ior > 0 && ior < 1e9F ? (ior - 1) / (ior + 1) : 0;
    sst_rgb dielectric_f0 = sst_grey(ratio * ratio);
    sst_rgb dielectric_f90 = sst_grey(sst_least(1, 50 * dielectric_f0[0]));

    // The specular workflow authors F0. The metallic workflow blends from a dielectric to the base.
    float metallic = 0;
    sst_rgb f0;
    sst_rgb f90;
    if (hit->spot.slot->preview->specular_workflow) {
        f0 = colour_at(tracer, hit, SST_IN_SPECULAR, 1);
        f90 = sst_grey(1);
    } else {
        metallic = fraction_at(tracer, hit, SST_IN_METALLIC);
        f0 = sst_mix(dielectric_f0, base, metallic);
        f90 = sst_mix(dielectric_f90, base, metallic);
    }
    sst_ggx_lobe *specular_lobe = &bsdf->lobes[SST_SPECULAR_LOBE];
    double roughness = sst_most(least_roughness, fraction_at(tracer, hit, SST_IN_ROUGHNESS));
    float specular = set_lobe(specular_lobe, f0, f90, roughness, bsdf->eye.z);

    // The clearcoat reflects first, and gets at least a quarter of the samples.
    sst_ggx_lobe *clearcoat_lobe = &bsdf->lobes[SST_CLEARCOAT_LOBE];
    float amount = fraction_at(tracer, hit, SST_IN_CLEARCOAT);
    float clearcoat = 0;
    clearcoat_lobe->share = 0;
    if (amount > 0) {
        roughness = sst_most(least_roughness, fraction_at(tracer, hit, SST_IN_CLEARCOAT_ROUGHNESS));
        clearcoat = set_lobe(clearcoat_lobe, dielectric_f0 * amount, dielectric_f90 * amount,
                             roughness, bsdf->eye.z);
        specular_lobe->head_on *= 1 - clearcoat;
        specular_lobe->grazing *= 1 - clearcoat;
        clearcoat_lobe->share =
            clearcoat > 0 ? sst_most(0.25, clearcoat / (specular + clearcoat)) : 0;
    }
    specular_lobe->share = 1 - clearcoat_lobe->share;

    // The diffuse base gets the light that the two lobes leave. A metal has none.
    bsdf->specular_albedo = specular + clearcoat;
    bsdf->diffuse = base * ((1 - metallic) * (1 - specular * (1 - metallic)) * (1 - clearcoat));
}

// For the eye e, the light l and their half vector h, in the shading axes, and with a = alpha:
//   f = F D V
//   D = a^2 / (pi (h.x^2 + h.y^2 + a^2 h.z^2)^2)     the GGX distribution of facets
//   V = 1 / (2 (l.z S(e) + e.z S(l)))                Smith's height-correlated visibility
//   S(v) = sqrt(a^2 + (1 - a^2) v.z^2)
//   density = D / (2 (e.z + S(e)))                   of reflections in the visible facets
sst_rgb sst_bsdf_specular(const sst_bsdf *bsdf, sst_vec3 direction, double *density)
{
    sst_vec3 eye = bsdf->eye;
    sst_vec3 light = sst_mat3_apply(sst_mat3_transpose(bsdf->axes), direction);
    sst_rgb sum = {0};
    *density = 0;
    if (light.z <= 0 || eye.z <= 0 || bsdf->specular_albedo <= 0) {
        return sum;
    }

    sst_vec3 half = sst_unit(sst_add(eye, light));
    double grazing = schlick_weight(sst_dot(eye, half));
    for (const sst_ggx_lobe *lobe = bsdf->lobes; lobe < bsdf->lobes + SST_GGX_LOBES; lobe++) {
        if (lobe->share > 0) {
            double square = lobe->alpha * lobe->alpha;
            double spread = half.x * half.x + half.y * half.y + half.z * half.z * square;
            double facets = square / (M_PI * spread * spread);
            double from_eye = sqrt(square + (1 - square) * eye.z * eye.z);
            double from_light = sqrt(square + (1 - square) * light.z * light.z);
            double visible = 0.5 / (light.z * from_eye + eye.z * from_light);
            sum += sst_mix(lobe->head_on, lobe->grazing, grazing) *
                   (float)(facets * visible * light.z);
            *density += lobe->share * facets / (2 * (eye.z + from_eye));
        }
    }
    return sum;
}

// Reflects the eye in a facet that it can see (Dupuy and Benyoub, 2023). Once the surface is
// stretched to a roughness of one, that facet's normal is e + c, with c uniform on the spherical
// cap z > -e.z.
sst_vec3 sst_bsdf_sample_specular(const sst_bsdf *bsdf, sst_sample_point random)
{
    // Choose a lobe, and stretch the random number back over 0 to 1.
    double first = bsdf->lobes[SST_SPECULAR_LOBE].share;
    bool clearcoat = random.u >= first;
    double u = clearcoat ? (random.u - first) / (1 - first) : random.u / first;
    double alpha = bsdf->lobes[clearcoat ? SST_CLEARCOAT_LOBE : SST_SPECULAR_LOBE].alpha;

    sst_vec3 stretch = {alpha, alpha, 1};
    sst_vec3 eye = sst_unit(sst_times(bsdf->eye, stretch));
    sst_vec3 facet =
        sst_unit(sst_times(sst_add(sst_direction(u * (1 + eye.z), random.v), eye), stretch));
    return sst_mat3_apply(bsdf->axes,
                          sst_sub(sst_scale(facet, 2 * sst_dot(facet, bsdf->eye)), bsdf->eye));
}
