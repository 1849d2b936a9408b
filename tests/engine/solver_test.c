// The solution of a random system must balance momentum and meet the law of each row.
#include "engine/solver/system.h"
#include "support/support.h"

enum { BLOCKS = 2, SYSTEMS = 2000 };

static sst_vec6 random_vector(uint64_t *seed)
{
    sst_vec6 v;
    for (int k = 0; k < SST_BLOCK; k++) {
        v.at[k] = random_between(seed, -1, 1);
    }
    return v;
}

// The mass matrix is the unit matrix.
static void make_system(sst_system *system, uint64_t *seed)
{
    sst_system_begin(system, BLOCKS);
    for (int i = 0; i < BLOCKS; i++) {
        sst_mass_block mass = {.row = i, .column = i};
        for (int k = 0; k < SST_BLOCK; k++) {
            mass.value.rows[k].at[k] = 1;
        }
        SST_PUSH(&system->masses, mass);
        system->impulse[i] = random_vector(seed);
    }

    for (int i = 0; i < 3; i++) {
        sst_row *contact = sst_system_add_row(system, SST_CONTACT_ROW);
        contact->stiffness = 1e4;
        contact->friction = i ? random_between(seed, 0, 1) : 0;
        contact->base = (sst_vec3){random_between(seed, -1, 1), random_between(seed, -1, 1), 0};
        for (int k = 0; k < 3 * BLOCKS; k++) {
            sst_system_term(system, k / 3)->j[k % 3] = random_vector(seed);
        }

        sst_row *range = sst_system_add_row(system, SST_RANGE_ROW);
        range->unknown = 4 * i;
        range->stiffness = 1e3;
        range->low = random_between(seed, -1, 1);
        range->high = range->low + 0.2 * i;
        range->floor = random_between(seed, -1, 0);
        range->cap = random_between(seed, 0, 1);
    }
}

static void assert_coulombs_law(const sst_row *row, sst_vec3 rate)
{
    double normal = row->impulse.x;
    assert_true(fabs(normal - sst_most(-row->stiffness * rate.x, 0)) < 1e-8);

    // The slip is what is not elastic. Friction opposes it with all that the normal impulse allows.
    sst_vec3 friction = {0, row->impulse.y, row->impulse.z};
    sst_vec3 slip = sst_add_scaled((sst_vec3){0, rate.y, rate.z}, friction, 1 / row->stiffness);
    double limit = row->friction * normal;
    assert_true(sst_length(friction) <= 1.001 * limit);
    assert_true(-sst_dot(friction, slip) >= 0.999 * limit * (sst_length(slip) - 1e-3));
}

static void assert_solved(const sst_system *system)
{
    sst_vec6 momentum[BLOCKS] = {system->impulse[0], system->impulse[1]};
    for (size_t i = 0; i < system->rows.count; i++) {
        const sst_row *row = &system->rows.items[i];
        sst_vec3 rate = sst_add(row->base, sst_row_times(system, row, system->change));
        sst_row_apply(system, row, row->impulse, momentum);
        if (row->kind == SST_CONTACT_ROW) {
            assert_coulombs_law(row, rate);
        } else {
            double elastic = row->stiffness * (sst_clamp(rate.x, row->low, row->high) - rate.x);
            assert_true(fabs(row->impulse.x - sst_clamp(elastic, row->floor, row->cap)) < 1e-8);
        }
    }
    for (int k = 0; k < BLOCKS * SST_BLOCK; k++) {
        div_t at = div(k, SST_BLOCK);
        assert_true(fabs(momentum[at.quot].at[at.rem] - system->change[at.quot].at[at.rem]) < 1e-8);
    }
}

static void the_active_set_solves_most_systems_and_spoils_no_guess(void **state)
{
    (void)state;
    uint64_t seed = 1;
    sst_system system = {0};
    int solved = 0;
    for (int i = 0; i < SYSTEMS; i++) {
        make_system(&system, &seed);
        if (sst_try_active_set(&system)) {
            assert_solved(&system);
            solved++;
            continue;
        }
        for (size_t k = 0; k < system.rows.count; k++) {
            assert_true(sst_length(system.rows.items[k].impulse) == 0);
        }
    }
    sst_system_free(&system);
    assert_true(solved > 0.9 * SYSTEMS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_active_set_solves_most_systems_and_spoils_no_guess)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
