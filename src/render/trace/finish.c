#include "render/trace/finish.h"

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

// Schlick's weight of the grazing reflectance.
static double grazing_share(double cosine)
{
    double rest = 1 - cosine;
    return rest * rest * rest * rest * rest;
}

// Rough surfaces turn few of their facets to a grazing angle.
static float set_gloss(sst_gloss *gloss, sst_rgb head_on, sst_rgb grazing, double roughness,
                       double cosine)
{
    *gloss = (sst_gloss){head_on, grazing, roughness * roughness, 0};
    return sst_brightest(sst_mix(head_on, grazing, grazing_share(cosine) * (1 - roughness)));
}

void sst_finish_at(const sst_tracer *tracer, const sst_tracer_hit *hit, sst_vec3 direction,
                   double least_roughness, sst_finish *finish)
{
    // Near a silhouette a smooth normal may face away from the eye.
    sst_vec3 normal = sst_hit_normal(tracer, hit);
    double lean = sst_dot(normal, direction) + 0.02;
    normal = lean > 0 ? sst_unit(sst_add_scaled(normal, direction, -lean)) : normal;
    finish->axes = sst_axes_about(normal);
    finish->eye = sst_mat3_apply(sst_mat3_transpose(finish->axes), sst_scale(direction, -1));
    finish->emission = colour_at(tracer, hit, SST_IN_EMISSIVE, 1e9F);
    finish->occlusion = fraction_at(tracer, hit, SST_IN_OCCLUSION);

    sst_rgb base = colour_at(tracer, hit, SST_IN_DIFFUSE, 1);
    float ior = sst_input_at(tracer->textures, &hit->spot, SST_IN_IOR)[0];
    float ratio = ior > 0 && ior < 1e9F ? (ior - 1) / (ior + 1) : 0;
    sst_rgb clear = sst_grey(ratio * ratio);
    sst_rgb rim = sst_grey(sst_least(1, 50 * clear[0])); // An ior of 1 reflects nothing.
    bool tinted = hit->spot.coat->preview->specular_workflow;
    float metallic = tinted ? 0 : fraction_at(tracer, hit, SST_IN_METALLIC);
    double roughness = sst_most(least_roughness, fraction_at(tracer, hit, SST_IN_ROUGHNESS));
    float gloss = set_gloss(
        &finish->layers[0],
        tinted ? colour_at(tracer, hit, SST_IN_SPECULAR, 1) : sst_mix(clear, base, metallic),
        tinted ? sst_grey(1) : sst_mix(rim, base, metallic), roughness, finish->eye.z);
    float amount = fraction_at(tracer, hit, SST_IN_CLEARCOAT);
    float coat = 0;
    finish->layers[1].share = 0;
    if (amount > 0) {
        roughness = sst_most(least_roughness, fraction_at(tracer, hit, SST_IN_CLEARCOAT_ROUGHNESS));
        coat =
            set_gloss(&finish->layers[1], clear * amount, rim * amount, roughness, finish->eye.z);
        finish->layers[0].head_on *= 1 - coat;
        finish->layers[0].grazing *= 1 - coat;
        finish->layers[1].share = coat > 0 ? sst_most(0.25, coat / (gloss + coat)) : 0;
    }
    finish->layers[0].share = 1 - finish->layers[1].share;
    finish->shine = gloss + coat;
    finish->diffuse = base * ((1 - metallic) * (1 - gloss * (1 - metallic)) * (1 - coat));
}

sst_rgb sst_gloss_toward(const sst_finish *finish, sst_vec3 direction, double *density)
{
    sst_vec3 eye = finish->eye;
    sst_vec3 light = sst_mat3_apply(sst_mat3_transpose(finish->axes), direction);
    sst_rgb sum = {0};
    *density = 0;
    if (light.z <= 0 || eye.z <= 0 || finish->shine <= 0) {
        return sum;
    }

    sst_vec3 half = sst_unit(sst_add(eye, light));
    double grazing = grazing_share(sst_dot(eye, half));
    for (const sst_gloss *it = finish->layers; it < finish->layers + 2; it++) {
        if (it->share > 0) {
            double square = it->alpha * it->alpha;
            double spread = half.x * half.x + half.y * half.y + half.z * half.z * square;
            double facets = square / (M_PI * spread * spread);
            double from_eye = sqrt(square + (1 - square) * eye.z * eye.z);
            double from_light = sqrt(square + (1 - square) * light.z * light.z);
            double visible = 0.5 / (light.z * from_eye + eye.z * from_light); // Smith's.
            sum += sst_mix(it->head_on, it->grazing, grazing) * (float)(facets * visible * light.z);
            *density += it->share * facets / (2 * (eye.z + from_eye));
        }
    }
    return sum;
}

// A facet that the eye can see, from a spherical cap (Dupuy and Benyoub, 2023).
sst_vec3 sst_gloss_sample(const sst_finish *finish, sst_sample_point random)
{
    double first = finish->layers[0].share;
    bool coat = random.u >= first;
    double u = coat ? (random.u - first) / (1 - first) : random.u / first;
    double alpha = finish->layers[coat].alpha;
    sst_vec3 stretch = {alpha, alpha, 1};
    sst_vec3 eye = sst_unit(sst_times(finish->eye, stretch));
    sst_vec3 facet =
        sst_unit(sst_times(sst_add(sst_direction(u * (1 + eye.z), random.v), eye), stretch));
    return sst_mat3_apply(finish->axes,
                          sst_sub(sst_scale(facet, 2 * sst_dot(facet, finish->eye)), finish->eye));
}
