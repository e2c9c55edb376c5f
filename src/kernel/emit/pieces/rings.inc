//@ ring:
struct ring {
    char *start;
    size_t size;
};

//@ CONTROL:
#define CONTROL(ring) ((volatile struct perf_event_mmap_page *)(ring)->start)

//@ map_ring:
static void map_ring(struct ring *ring, int event, uint64_t offset, uint64_t pages, int protection, int flags)
{
    char *start = mmap(NULL, pages * PAGE, protection, flags, event, offset * PAGE);

    if (start != MAP_FAILED)
        *ring = (struct ring){start, pages * PAGE};
}

//@ announce_aux_area:
static void announce_aux_area(struct ring *ring, uint64_t offset, uint64_t pages)
{
    if (!ring->start)
        return;
    CONTROL(ring)->aux_offset = offset * PAGE;
    CONTROL(ring)->aux_size = pages * PAGE;
}

//@ unmap_ring:
/* 0 pages means all the rest. The addresses stay reserved. */
static void unmap_ring(struct ring *ring, uint64_t first, uint64_t pages)
{
    if (first >= ring->size / PAGE)
        return;
    if (pages == 0 || pages > ring->size / PAGE - first)
        pages = ring->size / PAGE - first;
    mmap(ring->start + first * PAGE, pages * PAGE, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages * PAGE == ring->size)
        *ring = (struct ring){NULL, 0};
}

//@ move_ring:
static void move_ring(struct ring *ring, uint64_t pages)
{
    size_t size = pages ? pages * PAGE : ring->size;
    char *place = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (ring->start && mremap(ring->start, ring->size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) != MAP_FAILED)
        *ring = (struct ring){place, size};
}

//@ touch_pages:
static void touch_pages(struct ring *ring, int writing)
{
    for (size_t end = PAGE; end <= ring->size; end += PAGE) {
        volatile char *byte = ring->start + end - 1;
        char value = *byte;

        if (writing)
            *byte = value;
    }
}

//@ read_counter_directly:
static void read_counter_directly(struct ring *ring)
{
    if (ring->start && CONTROL(ring)->cap_user_rdpmc && CONTROL(ring)->index) {
#ifdef __x86_64__
        __asm__ volatile("rdpmc" : : "c"(CONTROL(ring)->index - 1) : "rax", "rdx");
#endif
    }
}

//@ consume:
static void consume(struct ring *ring)
{
    if (!ring->start)
        return;
    CONTROL(ring)->data_tail = CONTROL(ring)->data_head;
    CONTROL(ring)->aux_tail = CONTROL(ring)->aux_head;
}

//@ next_record:
static const struct perf_event_header *record;
static int record_is_torn;

/* Points `record` at each pending record in turn. The head of a backward ring counts down from 0. */
static int next_record(struct ring *ring)
{
    static uint64_t copy[8192 + 64], at, left;
    uint64_t size = ring->size - PAGE;

    if (!ring->start)
        return 0;
    int backward = (int64_t)CONTROL(ring)->data_head < 0;
    if (!record) {
        uint64_t head = CONTROL(ring)->data_head;

        at = backward ? head : CONTROL(ring)->data_tail;
        left = !backward ? head - at : -head < size ? -head : size;
    }
    record = (const void *)copy;
    for (uint64_t i = 0; left <= size && i < left && i < 65536 && (i < 8 || i < record->size); i++)
        ((char *)copy)[i] = ring->start[PAGE + (at + i) % size];
    if (left > size || left < 8 || record->size < 8 || record->size > left || record->size % 8) {
        record_is_torn = left && !backward;
        return 0;
    }
    at += record->size;
    left -= record->size;
    return 1;
}

//@ u64_at:
/* A negative offset counts from the record's end. */
static uint64_t u64_at(const struct perf_event_header *header, long offset)
{
    uint64_t value = 0;

    if (offset > -8L - header->size && offset < header->size)
        memcpy(&value, (const char *)header + (offset < 0 ? header->size + offset : offset), sizeof value);
    return value;
}

//@ u32_at:
static uint32_t u32_at(const struct perf_event_header *header, long offset)
{
    return (uint32_t)u64_at(header, offset);
}

//@ PERF_CONTEXT_USER_DEFERRED:
#define PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)

//@ user_part:
/* Where a callchain's user marker lies, or its end. What follows that may look like anything. */
static long user_part(const struct perf_event_header *header, long callchain)
{
    long at = callchain + 8, end = at + 8L * u32_at(header, callchain);

    while (at < end && at < header->size && u64_at(header, at) != (uint64_t)PERF_CONTEXT_USER &&
           u64_at(header, at) != PERF_CONTEXT_USER_DEFERRED)
        at += 8;
    return at;
}

//@ has_context:
static int has_context(const struct perf_event_header *header, long callchain, uint64_t marker)
{
    for (long at = callchain + 8; at <= user_part(header, callchain) && at <= callchain + 8L * u32_at(header, callchain); at += 8) {
        if (u64_at(header, at) == marker)
            return 1;
    }
    return 0;
}

//@ has_odd_kernel_entry:
static int has_odd_kernel_entry(const struct perf_event_header *header, long callchain)
{
    for (long at = callchain + 8; at < user_part(header, callchain); at += 8) {
        uint64_t entry = u64_at(header, at);

        if (at == callchain + 8 ? entry != (uint64_t)PERF_CONTEXT_KERNEL : entry >= (uint64_t)PERF_CONTEXT_MAX || !(entry >> 63))
            return 1;
    }
    return 0;
}

//@ frames_in:
static long frames_in(const struct perf_event_header *header, long callchain)
{
    return (long)u32_at(header, callchain) - has_context(header, callchain, PERF_CONTEXT_KERNEL) -
           has_context(header, callchain, PERF_CONTEXT_USER) - 2 * has_context(header, callchain, PERF_CONTEXT_USER_DEFERRED);
}

//@ cookie_of:
/* 0 unless the callchain ends in the marker for it and one cookie. */
static uint64_t cookie_of(const struct perf_event_header *header, long callchain)
{
    long at = user_part(header, callchain);

    return at + 8 == callchain + 8L * u32_at(header, callchain) && u64_at(header, at) == PERF_CONTEXT_USER_DEFERRED ? u64_at(header, at + 8) : 0;
}

//@ records_in:
static uint64_t records_in(struct ring *ring, uint32_t type)
{
    uint64_t count = 0;

    while (next_record(ring))
        count += record->type == type;
    return count;
}

//@ WORDS:
#define WORDS(bits) (8L * __builtin_popcountll(bits))

//@ past_read_values:
static long past_read_values(const struct perf_event_attr *attr, const struct perf_event_header *header, long at)
{
    uint64_t each = PERF_FORMAT_ID | PERF_FORMAT_LOST;
    long count = attr->read_format & PERF_FORMAT_GROUP ? (long)u64_at(header, at) % 65536 : 1;

    return at + WORDS(attr->read_format & ~each) + count * (8 + WORDS(attr->read_format & each));
}

//@ callchain_offset:
static long callchain_offset(const struct perf_event_attr *attr, const struct perf_event_header *header)
{
    long at = 8 + WORDS(attr->sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                             PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                             PERF_SAMPLE_PERIOD));

    return attr->sample_type & PERF_SAMPLE_READ ? past_read_values(attr, header, at) : at;
}

//@ awaits_cookie:
/* Whether a user sample's cookie is in no later record. */
static int awaits_cookie(const struct perf_event_attr *attr, struct ring *ring)
{
    uint64_t cookie = 0;

    while (next_record(ring)) {
        if (!cookie && record->type == PERF_RECORD_SAMPLE && (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
            cookie = cookie_of(record, callchain_offset(attr, record));
        if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED && u64_at(record, 8) == cookie)
            cookie = 0;
    }
    return cookie != 0;
}

//@ branches_offset:
static long branches_offset(const struct perf_event_attr *attr, const struct perf_event_header *header)
{
    uint64_t type = attr->sample_type;
    long at = callchain_offset(attr, header);

    if (type & PERF_SAMPLE_CALLCHAIN)
        at += 8 + 8L * u32_at(header, at);
    return type & PERF_SAMPLE_RAW ? at + 4L + u32_at(header, at) : at;
}

//@ has_kernel_branch:
static int has_kernel_branch(const struct perf_event_attr *attr, const struct perf_event_header *header, int by_either_end)
{
    long at = branches_offset(attr, header), left = u32_at(header, at);

    at += 8 + WORDS(attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    for (; left-- && at < header->size; at += 24) {
        if ((u64_at(header, at) | (by_either_end ? u64_at(header, at + 8) : 0)) >> 63)
            return 1;
    }
    return 0;
}

//@ user_regs_offset:
static long user_regs_offset(const struct perf_event_attr *attr, const struct perf_event_header *header)
{
    uint64_t type = attr->sample_type, branches = attr->branch_sample_type;
    long at = branches_offset(attr, header);

    if (type & PERF_SAMPLE_BRANCH_STACK && u32_at(header, at))
        at += WORDS(branches & PERF_SAMPLE_BRANCH_HW_INDEX) +
              u32_at(header, at) * (24 + WORDS(branches & PERF_SAMPLE_BRANCH_COUNTERS));
    return at + WORDS(type & PERF_SAMPLE_BRANCH_STACK);
}

//@ intr_regs_offset:
static long intr_regs_offset(const struct perf_event_attr *attr, const struct perf_event_header *header)
{
    uint64_t type = attr->sample_type;
    long at = user_regs_offset(attr, header);

    if (type & PERF_SAMPLE_REGS_USER)
        at += 8 + (u64_at(header, at) ? WORDS(attr->sample_regs_user) : 0);
    if (type & PERF_SAMPLE_STACK_USER)
        at += u32_at(header, at) ? 16L + u32_at(header, at) : 8;
    return at + WORDS(type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
}

//@ has_kernel_register:
/* A small negative number is no address. */
static int has_kernel_register(const struct perf_event_header *header, long regs, int index)
{
    uint64_t value = u64_at(header, regs + 8 + 8 * index);

    return u64_at(header, regs) && value >> 48 == 0xffff && (int64_t)value < -(1 << 24);
}

//@ aux_data_offset:
/* Where a sample's last field lies, or would. */
static long aux_data_offset(const struct perf_event_attr *attr, const struct perf_event_header *header)
{
    uint64_t type = attr->sample_type;
    long at = intr_regs_offset(attr, header);

    if (type & PERF_SAMPLE_REGS_INTR)
        at += 8 + (u64_at(header, at) ? WORDS(attr->sample_regs_intr) : 0);
    return at + WORDS(type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE));
}

//@ size_under:
/* The size that the record's fields add up to. */
static long size_under(const struct perf_event_attr *attr, const struct perf_event_header *header)
{
    /* By type: the bytes before any string or array. */
    static const unsigned char fixed[] = {0, 40, 24, 16, 32, 32, 32, 32, 16, 0, 72, 32, 16, 16, 8, 16, 24, 24, 24, 16, 20, 16, 24};
    uint32_t type = header->type;
    long at = type < sizeof fixed ? fixed[type] : 0;

    if (type == PERF_RECORD_SAMPLE) {
        at = aux_data_offset(attr, header);
        return attr->sample_type & PERF_SAMPLE_AUX ? at + 8 + u32_at(header, at) : at;
    }
    if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
        type == PERF_RECORD_KSYMBOL || type == PERF_RECORD_CGROUP)
        at += strlen((const char *)header + at) + 1;
    if (type == PERF_RECORD_READ)
        at = past_read_values(attr, header, at);
    if (type == PERF_RECORD_CALLCHAIN_DEFERRED)
        at += 8L * u32_at(header, 16);
    if (type == PERF_RECORD_NAMESPACES)
        at += 16L * u32_at(header, 16);
    if (type == PERF_RECORD_TEXT_POKE)
        at += (u32_at(header, 16) & 0xffff) + (u32_at(header, 16) >> 16);
    at = (at + 7) / 8 * 8;
    return at + attr->sample_id_all * WORDS(attr->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                                                 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER));
}

//@ measure:
static uint64_t readings[3][31];

/* Reads the event before, between and after two rounds of the work. */
static void measure(int event, void (*work)(uint64_t), uint64_t count)
{
    memset(readings, 0, sizeof readings);
    for (int i = 0; i < 3; i++) {
        if (i)
            work(count);
        syscall(SYS_read, event, readings[i], sizeof readings[i]);
    }
}

//@ least_growth:
static uint64_t least_growth(int word)
{
    uint64_t first = readings[1][word] - readings[0][word], second = readings[2][word] - readings[1][word];

    return first < second ? first : second;
}
