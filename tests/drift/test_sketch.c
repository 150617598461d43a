/* The sketch: what it depends on, how well it estimates, and OpenCL's kernel against the host's. */
#include <math.h>

#include "device/opencl/device.h"
#include "device/sketcher.h"
#include "support/unit.h"

enum {
    ROWS = 96,
    COLUMNS = 256,
    COUNT = ROWS * COLUMNS,
    TRIALS = 101,
};

static struct error error;

static double uniform(uint64_t *seed)
{
    return ((double)(random_next(seed) >> 11) + 0.5) * 0x1p-53;
}

static float normal(uint64_t *seed)
{
    return (float)(sqrt(-2 * log(uniform(seed))) * cos(2 * M_PI * uniform(seed)));
}

static struct sketch_shape shape_of(enum sketch_type type, uint64_t rows, uint64_t columns,
                                    uint64_t row_stride, uint64_t column_stride)
{
    struct sketch_shape shape;
    assert_true(sketch_shape_of(type, (uint64_t[]){rows, columns},
                                (uint64_t[]){row_stride, column_stride}, 2, &shape));
    return shape;
}

static struct sketch sketch_in(const void *data, struct sketch_shape shape)
{
    struct sketch sketch;
    assert_true(sketch_compute(data, &shape, &sketch));
    return sketch;
}

static struct sketch sketch_of(const void *data, enum sketch_type type, uint64_t count)
{
    return sketch_in(data, shape_of(type, 1, count, 0, 1));
}

#define assert_same_sketch(a, b)                                                                   \
    assert_memory_equal(((struct sketch[]){a}), ((struct sketch[]){b}), sizeof(struct sketch))

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TEST(it_depends_on_the_values_alone)
{
    static float singles[COUNT + 1], transposed[COUNT], padded[2 * COUNT];
    static double doubles[COUNT];
    static uint16_t brains[COUNT], halves[COUNT];
    static uint8_t e4m3[COUNT], e5m2[COUNT];
    static int64_t longs[COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        /* Every type holds 4 to 7, times 1 to 8. */
        uint32_t sign = random_next(&seed) % 2, power = 2 + random_next(&seed) % 4;
        uint32_t fraction = random_next(&seed) % 4;
        float value = ldexpf((float)(4 + fraction), (int)power - 2) * (sign ? -1.0f : 1.0f);
        doubles[i] = singles[i] = value;
        transposed[i % COLUMNS * ROWS + i / COLUMNS] = padded[i + i / COLUMNS * 3] = value;
        longs[i] = (int64_t)value;
        brains[i] = bits_of(value) >> 16;
        e4m3[i] = sign << 7 | (power + 7) << 3 | fraction << 1;
        e5m2[i] = sign << 7 | (power + 15) << 2 | fraction;
        halves[i] = e5m2[i] << 8;
    }
    struct sketch expected = sketch_of(singles, SKETCH_F32, COUNT);
    assert_same_sketch(sketch_of(doubles, SKETCH_F64, COUNT), expected);
    assert_same_sketch(sketch_of(brains, SKETCH_BF16, COUNT), expected);
    assert_same_sketch(sketch_of(halves, SKETCH_F16, COUNT), expected);
    assert_same_sketch(sketch_of(e4m3, SKETCH_F8_E4M3, COUNT), expected);
    assert_same_sketch(sketch_of(e5m2, SKETCH_F8_E5M2, COUNT), expected);
    assert_same_sketch(sketch_of(longs, SKETCH_I64, COUNT), expected);
    assert_same_sketch(sketch_in(transposed, shape_of(SKETCH_F32, ROWS, COLUMNS, 1, ROWS)),
                       expected);
    assert_same_sketch(sketch_in(padded, shape_of(SKETCH_F32, ROWS, COLUMNS, COLUMNS + 3, 1)),
                       expected);

    struct sketch_shape row = shape_of(SKETCH_F32, ROWS, COLUMNS, 1, ROWS);
    row.first = 5 * COLUMNS;
    row.count = COLUMNS;
    assert_same_sketch(sketch_in(transposed, row),
                       sketch_of(singles + row.first, SKETCH_F32, COLUMNS));

    doubles[77] = nextafter(doubles[77], 0);
    assert_int_not_equal(sketch_of(doubles, SKETCH_F64, COUNT).totals.digest,
                         expected.totals.digest);
}

TEST(masks_are_counted_and_left_out)
{
    struct sketch plain = sketch_of((float[]){3, 0, -4, 0, 0, 0}, SKETCH_F32, 6);
    struct sketch masked[] = {
        sketch_of((float[]){3, -INFINITY, -4, -0x1.fffffep127f, NAN, -1e30f}, SKETCH_F32, 6),
        sketch_of((uint16_t[]){0x4040, 0xff80, 0xc080, 0xff7f, 0x7fc0, 0xff7f}, SKETCH_BF16, 6),
        sketch_of((uint16_t[]){0x4200, 0xfc00, 0xc400, 0xfbff, 0x7e00, 0xfbfe}, SKETCH_F16, 6),
        sketch_of((double[]){3, -INFINITY, -4, -0x1.fffffffffffffp1023, NAN, -1e30}, SKETCH_F64,
                  6)};
    for (size_t i = 0; i < COUNT_OF(masked); i++) {
        const struct sketch_totals *totals = &masked[i].totals;
        assert_true(sketch_distance(&plain, &masked[i]) == 0);
        assert_true(sketch_norm(totals) == 5 && sketch_largest_magnitude(totals) == 4);
        assert_true(totals->nans == 1 && totals->infinities == 1 && totals->huge == 2);
    }
}

TEST(the_norm_holds_where_squares_leave_the_range_of_a_float)
{
    static float values[COUNT];
    for (int power = -120; power < 90; power += 30) {
        uint64_t seed = 2;
        double squares = 0;
        for (size_t i = 0; i < COUNT; i++) {
            values[i] = ldexpf(normal(&seed), power);
            squares += (double)values[i] * values[i];
        }
        struct sketch sketch = sketch_of(values, SKETCH_F32, COUNT);
        assert_true(fabs(sketch_norm(&sketch.totals) / sqrt(squares) - 1) < 1e-6);
    }
}

static float smooth(size_t i, int trial, uint64_t *seed __attribute__((unused)))
{
    return 1 + sinf((float)i * 0.001f * (float)(trial + 1));
}

static float sparse(size_t i __attribute__((unused)), int trial __attribute__((unused)),
                    uint64_t *seed)
{
    return uniform(seed) < 0.002 ? normal(seed) : 0;
}

static float heavy_tailed(size_t i __attribute__((unused)), int trial __attribute__((unused)),
                          uint64_t *seed)
{
    return (float)tan(M_PI * (uniform(seed) - 0.5));
}

static float one_column(size_t i, int trial, uint64_t *seed __attribute__((unused)))
{
    return i % COLUMNS == (size_t)trial;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The second array is the first scaled by 1.01 in odd trials, and rounded to bf16 in even ones. */
static void check_estimates(const char *name, float (*make)(size_t, int, uint64_t *))
{
    static float a[COUNT], b[COUNT];
    double misses[TRIALS];
    uint64_t seed = 3;
    for (int trial = 0; trial < TRIALS; trial++) {
        double squares = 0;
        for (size_t i = 0; i < COUNT; i++) {
            a[i] = make(i, trial, &seed) * 1.1f;
            uint32_t rounded = (bits_of(a[i]) + 0x8000) & 0xffff0000;
            memcpy(&b[i], &rounded, sizeof rounded);
            b[i] = trial % 2 ? a[i] * 1.01f : b[i];
            squares += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
        }
        struct sketch sketches[] = {sketch_of(a, SKETCH_F32, COUNT),
                                    sketch_of(b, SKETCH_F32, COUNT)};
        misses[trial] = fabs(sketch_distance(&sketches[0], &sketches[1]) / sqrt(squares) - 1);
    }
    qsort(misses, TRIALS, sizeof *misses, compare_doubles);
    print_message("%s: off by %.1f%% in the median, %.1f%% at worst\n", name,
                  100 * misses[TRIALS / 2], 100 * misses[TRIALS - 1]);
    assert_true(misses[TRIALS / 2] <= 0.15);
}

TEST(the_estimate_is_within_15_percent_in_the_median)
{
    check_estimates("smooth", smooth);
    check_estimates("sparse", sparse);
    check_estimates("heavy-tailed", heavy_tailed);
    check_estimates("one column", one_column);
}

/* Random bytes, as every type, in more arrays than a batch takes. */
static void check_device(size_t threads)
{
    enum {
        SIZE = 5 << 20,
        ARRAYS = 2 * (SKETCH_TYPES - 1) + 1
    };
    const struct device_api *api = &opencl_device_api;
    struct device *device = api->open(&(struct tape_device){.name = ""}, &error);
    assert_ok(device, &error);
    opencl_device_of(device)->scan.threads = threads;
    uint8_t *data = malloc(SIZE);
    assert_non_null(data);
    random_fill(&(uint64_t){4}, data, SIZE);
    void *queue;
    struct device_memory memory;
    assert_ok(api->create_queue(device, &queue, &error) &&
                  api->allocate(device, SIZE, &memory, &error) &&
                  api->write(device, queue, memory, data, SIZE, &error),
              &error);
    struct device_array arrays[ARRAYS] = {{memory, shape_of(SKETCH_I8, 1, SIZE, 0, 1)}};
    for (size_t type = 1; type < SKETCH_TYPES; type++) {
        arrays[2 * type - 1] = (struct device_array){memory, shape_of(type, 1, 20003, 0, 1)};
        arrays[2 * type] =
            (struct device_array){device_memory_at(memory, 8), shape_of(type, 33, 21, 2, 70)};
    }
    struct sketcher *sketcher = sketcher_open(device, queue, &error);
    struct sketcher_job job;
    assert_ok(sketcher && sketcher_reserve(sketcher, &job, ARRAYS, queue) &&
                  sketcher_enqueue(sketcher, queue, &job, arrays, &error) &&
                  api->wait(device, queue, &error),
              &error);
    for (size_t i = 0; i < ARRAYS; i++) {
        struct sketch got = sketcher_results(sketcher, &job)[i];
        struct sketch expected = sketch_in(data + arrays[i].data.address, arrays[i].shape);
        /* A compiler may fuse the products into the sum. */
        assert_true(fabs(sketch_norm(&got.totals) - sketch_norm(&expected.totals)) <=
                    1e-6 * sketch_norm(&expected.totals));
        got.totals.squares = expected.totals.squares;
        assert_same_sketch(got, expected);
    }
    sketcher_close(sketcher, true);
    api->close(device);
    free(data);
}

TEST(opencl_equals_the_host_with_one_thread)
{
    check_device(1);
}

TEST(opencl_equals_the_host_with_many_threads)
{
    check_device(128);
}

/* PoCL keeps its compiler to the end. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang\n";
}

int main(void)
{
    setenv("OCL_ICD_VENDORS", "pocl.icd", 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_depends_on_the_values_alone),
        cmocka_unit_test(masks_are_counted_and_left_out),
        cmocka_unit_test(the_norm_holds_where_squares_leave_the_range_of_a_float),
        cmocka_unit_test(the_estimate_is_within_15_percent_in_the_median),
        cmocka_unit_test(opencl_equals_the_host_with_one_thread),
        cmocka_unit_test(opencl_equals_the_host_with_many_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
