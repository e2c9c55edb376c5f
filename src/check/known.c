/* Where released kernels break the ABI. Each is told apart as narrowly as the evidence allows. */
#include "base/bytes.h"
#include "check/model.h"
#include "os/alloc.h"

#include <string.h>

enum {
    AFTER_STACK = PFZ_SAMPLE_WEIGHT | PFZ_SAMPLE_WEIGHT_STRUCT | PFZ_SAMPLE_DATA_SRC |
                  PFZ_SAMPLE_TRANSACTION | PFZ_SAMPLE_REGS_INTR | PFZ_SAMPLE_PHYS_ADDR |
                  PFZ_SAMPLE_CGROUP | PFZ_SAMPLE_DATA_PAGE_SIZE | PFZ_SAMPLE_CODE_PAGE_SIZE |
                  PFZ_SAMPLE_AUX,
    LARGE_STACK = 32768
};

static bool has_empty_stack(const model *m, const event *writer, pfz_bytes record)
{
    pfz_attr *up_to_stack = must_have(pfz_attr_clone(writer->attr));
    pfz_attr_set(up_to_stack, PFZ_ATTR_SAMPLE_TYPE,
                 FIELD(writer, SAMPLE_TYPE) & ~(uint64_t)AFTER_STACK);
    const pfz_record *decoded = pfz_decoder_decode(m->decoder, up_to_stack, record.data,
                                                   record.size, pfz_host_order(), NULL);
    bool is_empty =
        decoded && decoded->type == PFZ_RECORD_SAMPLE && decoded->sample->stack_user.size == 0;
    pfz_attr_free(up_to_stack);
    return is_empty;
}

static bool is_software_sampler(const event *each)
{
    return FIELD(each, TYPE) == PFZ_TYPE_SOFTWARE &&
           FIELD(each, CONFIG) > PFZ_COUNT_SW_TASK_CLOCK && FIELD(each, SAMPLE_PERIOD);
}

/* All events that one occurrence overflows prepare their samples in the same place. */
static bool shares_samples(const model *m, const event *writer)
{
    for (const event *each = m->events;
         is_software_sampler(writer) && each < m->events + m->event_count; each++) {
        if ((each != writer || each->open->arg[ARG_COPIES]) && is_software_sampler(each) &&
            FIELD(each, CONFIG) == FIELD(writer, CONFIG))
            return true;
    }
    return false;
}

/* An earlier program's event lives on for a moment if a BPF map has held it. */
static bool is_of_earlier_event(const model *m, const event *writer, pfz_bytes record)
{
    const pfz_record *decoded = is_software_sampler(writer) && record.size
                                    ? pfz_decoder_decode(m->decoder, writer->attr, record.data,
                                                         record.size, pfz_host_order(), NULL)
                                    : NULL;
    uint64_t id = decoded ? PFZ_MAX(decoded->sample->id, PFZ_MAX(decoded->sample->identifier,
                                                                 decoded->sample->stream_id))
                          : 0;
    return id && id < m->events[0].id;
}

const char *known_ring_fault(const model *m, const event *writer, pfz_bytes record)
{
    uint32_t type = PFZ_RECORD_SAMPLE;
    if (record.size)
        memcpy(&type, record.data, sizeof type);
    if ((type == PFZ_RECORD_SAMPLE || type == PFZ_RECORD_LOST) &&
        (shares_samples(m, writer) || is_of_earlier_event(m, writer, record)))
        return "software events of one kind mix up their samples";
    bool has_later_fields = FIELD(writer, SAMPLE_TYPE) & AFTER_STACK;
    if (!(FIELD(writer, SAMPLE_TYPE) & PFZ_SAMPLE_STACK_USER))
        return NULL;
    /* The dump is cut to fit 16 bits before the later fields are added. */
    if (has_later_fields && FIELD(writer, SAMPLE_STACK_USER) >= LARGE_STACK)
        return "a sample's size overflows after a large stack dump";
    /* The extra word shifts the later fields, and in a backward ring lands in the next header. */
    if ((has_later_fields && record.size && has_empty_stack(m, writer, record)) ||
        (FIELD(writer, WRITE_BACKWARD) && FIELD(writer, SAMPLE_STACK_USER) == 0))
        return "an empty stack dump is followed by a dyn_size";
    return NULL;
}

/* Tracers and some counters of other PMUs count as software too, but never a core PMU's. */
static bool is_in_software_context(const event *leader)
{
    uint64_t type = FIELD(leader, TYPE);
    return !pfz_type_is_of_core(type) && !(leader->call.unit && leader->call.unit->is_core);
}

/* The group moves to that event's PMU, and each member starts anew from its attr's `disabled`. */
static bool hardware_has_joined(const model *m, const event *leader)
{
    for (const event *each = m->events; each < m->events + m->event_count; each++) {
        if (each != leader && each->leader == leader && !event_is_software(each))
            return true;
    }
    return false;
}

const char *known_count_fault(const model *m, const event *counter)
{
    /* One that is about another task goes to that task's events, whatever their state. */
    if (FIELD(counter, TYPE) == PFZ_TYPE_TRACEPOINT && counter->call.scope == SCOPE_TASK &&
        counter->call.cpu >= 0 && model_is_off(counter))
        return "a disabled tracepoint counts what other tasks do to its task";
    if (hardware_has_joined(m, counter->leader) && is_in_software_context(counter->leader))
        return "a software group forgets ENABLE and DISABLE when a hardware event joins";
    /* A parent's events are paired with its child's by their places in two lists, which may differ.
     */
    for (const event *each = m->events;
         FIELD(counter, INHERIT) && each < m->events + m->event_count; each++) {
        if (each != counter && FIELD(each, INHERIT) &&
            (FIELD(each, INHERIT_STAT) || FIELD(counter, INHERIT_STAT)))
            return "inherit_stat swaps the counts of different events";
    }
    return NULL;
}
