/*
 * A caller that was built against the first release has no more of a struct than the member named
 * here, and a guard page follows. These names never change, however the structs grow.
 */
#include "perfuzz/writer.h"
#include "support/test.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define UP_TO(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))
#define BODY(type, name, member)                     \
    {                                                \
        PFZ_RECORD_##type, UP_TO(pfz_##name, member) \
    }

static const struct {
    uint32_t type;
    size_t size;
} bodies[] = {
    BODY(MMAP2, mmap_record, flags),
    BODY(MMAP, mmap_record, flags),
    BODY(LOST, lost_record, lost),
    BODY(COMM, comm_record, exec),
    BODY(FORK, task_record, time),
    BODY(THROTTLE, throttle_record, stream_id),
    BODY(READ, read_record, values),
    BODY(AUX, aux_record, flags),
    BODY(SWITCH_CPU_WIDE, switch_record, preempted),
    BODY(NAMESPACES, namespaces_record, namespaces),
    BODY(KSYMBOL, ksymbol_record, name),
    BODY(BPF_EVENT, bpf_event_record, tag),
    BODY(CGROUP, cgroup_record, path),
    BODY(TEXT_POKE, text_poke_record, new_bytes),
    BODY(AUX_OUTPUT_HW_ID, hw_id_record, hw_id),
    BODY(CALLCHAIN_DEFERRED, deferred_callchain_record, ips),
    BODY(HEADER_ATTR, attr_record, ids),
    BODY(HEADER_EVENT_TYPE, event_type_record, name),
    BODY(HEADER_TRACING_DATA, tracing_data_record, data_size),
    BODY(ID_INDEX, id_index_record, guests),
    BODY(AUXTRACE_INFO, auxtrace_info_record, words),
    BODY(AUXTRACE, auxtrace_record, cpu),
    BODY(AUXTRACE_ERROR, auxtrace_error_record, vcpu),
    BODY(THREAD_MAP, thread_map_record, threads),
    BODY(STAT_CONFIG, stat_config_record, terms),
    BODY(STAT, stat_record, time_running),
    BODY(STAT_ROUND, stat_round_record, time),
    BODY(EVENT_UPDATE, event_update_record, cpus),
    BODY(TIME_CONV, time_conv_record, cap_user_time_short),
    BODY(HEADER_FEATURE, feature_record, data),
    BODY(COMPRESSED, blob_record, data),
    BODY(SIMPLEPERF_DSO, dso_record, name),
    BODY(SIMPLEPERF_SYMBOL, symbol_record, name),
    BODY(SIMPLEPERF_EVENT_ID, event_id_record, ids),
    BODY(SIMPLEPERF_CALLCHAIN, unwound_record, sps),
    BODY(CPU_MAP, cpu_map, last_cpu),
    {PFZ_RECORD_SAMPLE},
};

/* Zeroed, and as aligned as the structs are. */
static void *before_a_guard(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), word = _Alignof(pfz_record);
    int zero = open("/dev/zero", O_RDONLY);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE, zero, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    close(zero);
    return pages + page - (size + word - 1) / word * word;
}

TEST(the_writer_reads_no_later_member_of_a_record)
{
    pfz_writer *writer = pfz_writer_open_memory(NULL, NULL);
    pfz_attr *attr = pfz_attr_new(128);
    pfz_attr_set(attr, PFZ_ATTR_SAMPLE_TYPE, UINT64_MAX);
    pfz_attr_set(attr, PFZ_ATTR_SAMPLE_ID_ALL, 1);
    pfz_record *record = before_a_guard(UP_TO(pfz_record, offset));
    record->sample = before_a_guard(UP_TO(pfz_sample, aux));
    record->attr = attr;
    for (size_t i = 0; i < PFZ_COUNT(bodies); i++) {
        void *body = before_a_guard(bodies[i].size);
        if (bodies[i].type == PFZ_RECORD_HEADER_ATTR)
            ((pfz_attr_record *)body)->attr = attr;
        record->type = bodies[i].type;
        record->body = body;
        CHECK_EQ(pfz_writer_add_record(writer, record, NULL), PFZ_OK);
    }
    pfz_writer_close(writer);
    pfz_attr_free(attr);
}

TEST(the_writer_reads_no_later_member_of_the_features)
{
    pfz_writer *writer = pfz_writer_open_memory(NULL, NULL);
    const pfz_features *values = before_a_guard(UP_TO(pfz_features, meta_info));
    for (unsigned id = 0; id < PFZ_FEATURE_LIMIT; id++)
        pfz_writer_add_feature(writer, id, values, NULL);
    CHECK_EQ(pfz_writer_finish(writer, NULL), PFZ_OK);
    pfz_writer_close(writer);
}
