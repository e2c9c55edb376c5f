/* A recording from nothing, laid out as perf record or perf stat record would. */
#include "parser/mutator/editor.h"

static void append(editor *ed, uint32_t type, uint16_t misc, const void *body)
{
    model_record record = record_make(ed, type, misc, body, event_pick(ed));
    model_insert_record(ed->file, ed->file->record_count, record);
}

static void add_tasks(editor *ed, size_t count)
{
    pfz_mmap_record map = {.pid = -1,
                           .addr = KERNEL_BASE,
                           .len = MAP_LENGTH,
                           .pgoff = KERNEL_BASE,
                           .filename = "[kernel.kallsyms]_text"};
    append(ed, PFZ_RECORD_MMAP, PFZ_RECORD_MISC_KERNEL, &map);
    for (int32_t pid = FIRST_PID; pid < FIRST_PID + (int32_t)count; pid++) {
        append(ed, PFZ_RECORD_COMM, PFZ_RECORD_MISC_COMM_EXEC,
               &(pfz_comm_record){pid, pid, "demo"});
        map =
            (pfz_mmap_record){pid, pid, .len = MAP_LENGTH, .prot = 5, .filename = "/usr/bin/demo"};
        map.addr = value_map_base(ed) & pfz_low_bits(47);
        append(ed, PFZ_RECORD_MMAP2, PFZ_RECORD_MISC_USER, &map);
    }
}

static void add_profile(editor *ed, size_t count)
{
    static const struct {
        uint32_t type;
        unsigned weight;
    } mix[] = {
        {PFZ_RECORD_SAMPLE, 20},      {PFZ_RECORD_FINISHED_ROUND, 3}, {PFZ_RECORD_FORK, 1},
        {PFZ_RECORD_EXIT, 1},         {PFZ_RECORD_LOST, 1},           {PFZ_RECORD_THROTTLE, 1},
        {PFZ_RECORD_SWITCH, 1},       {PFZ_RECORD_CGROUP, 1},         {PFZ_RECORD_KSYMBOL, 1},
        {PFZ_RECORD_LOST_SAMPLES, 1},
    };
    add_tasks(ed, count > 4 ? 1 + pfz_rng_below(ed->rng, PID_COUNT) : 1);
    for (size_t i = 0; i < count; i++) {
        uint32_t type = i ? PFZ_RNG_PICK_WEIGHTED(ed->rng, mix)->type : PFZ_RECORD_SAMPLE;
        append(ed, type, record_draw_misc(ed, type), NULL);
    }
}

static void add_counts(editor *ed, size_t rounds)
{
    /* Older perf takes a count's CPU for an index into this map, and newer for a number. */
    static const int16_t first_cpu = 0;
    static const pfz_thread_map_entry thread = {FIRST_PID, "demo"};
    static const pfz_stat_term aggregate_globally = {0, 1};
    append(ed, PFZ_RECORD_THREAD_MAP, 0, &(pfz_thread_map_record){1, &thread});
    append(ed, PFZ_RECORD_CPU_MAP, 0, &(pfz_cpu_map){PFZ_CPU_MAP_LIST, 1, &first_cpu});
    append(ed, PFZ_RECORD_STAT_CONFIG, 0, &(pfz_stat_config_record){1, &aggregate_globally});
    for (size_t round = 1; round <= rounds; round++) {
        pfz_stat_record counts = {.time_enabled = round, .time_running = round};
        counts.id = value_number(ed, "id", 8);
        counts.value = value_number(ed, "value", 8);
        append(ed, PFZ_RECORD_STAT, 0, &counts);
        append(ed, PFZ_RECORD_STAT_ROUND, 0, &(pfz_stat_round_record){round == rounds, round});
    }
    feature_add(ed, PFZ_FEATURE_STAT);
}

static void add_features(editor *ed, unsigned percent)
{
    static const unsigned optional[] = {
        PFZ_FEATURE_BUILD_ID,     PFZ_FEATURE_OSRELEASE,    PFZ_FEATURE_VERSION,
        PFZ_FEATURE_ARCH,         PFZ_FEATURE_CPUDESC,      PFZ_FEATURE_CPUID,
        PFZ_FEATURE_TOTAL_MEM,    PFZ_FEATURE_CMDLINE,      PFZ_FEATURE_EVENT_DESC,
        PFZ_FEATURE_CPU_TOPOLOGY, PFZ_FEATURE_PMU_MAPPINGS, PFZ_FEATURE_NUMA_TOPOLOGY,
        PFZ_FEATURE_CACHE,        PFZ_FEATURE_SAMPLE_TIME,  PFZ_FEATURE_CLOCK_DATA,
    };
    feature_add(ed, PFZ_FEATURE_HOSTNAME);
    feature_add(ed, PFZ_FEATURE_NRCPUS);
    features_follow_events(ed);
    for (size_t i = 0; i < PFZ_COUNT(optional); i++) {
        if (pfz_rng_percent(ed->rng, percent))
            feature_add(ed, optional[i]);
    }
}

void generate_file(editor *ed, size_t size_hint)
{
    model *file = ed->file;
    bool was_wild = ed->wild;
    ed->wild = false;
    file->pipe = pfz_rng_one_in(ed->rng, 4);
    /* perf cannot read the features in a pipe of the other byte order. */
    file->order = !file->pipe && pfz_rng_one_in(ed->rng, 8) ? PFZ_BIG_ENDIAN : PFZ_LITTLE_ENDIAN;
    size_t scale = PFZ_MIN(size_hint / 512, 24);
    for (size_t n = 1 + pfz_rng_below(ed->rng, PFZ_MIN(scale / 2, 3)); n; n--)
        event_add(ed, event_draw_attr(ed));
    event_change(ed, file->events, NULL, true);
    add_features(ed, (unsigned)pfz_rng_below(ed->rng, 3 * scale));
    size_t count = 1 + pfz_rng_below(ed->rng, scale);
    if (pfz_rng_one_in(ed->rng, 10))
        add_counts(ed, count);
    else
        add_profile(ed, count);
    ed->wild = was_wild;
}
