/*
 * Usage: checksum FILE
 * Decodes every field of every sample through the public interface, and prints the number of
 * samples and the sum of all values. The sum is the same for every form and byte order of a
 * recording, unless it has raw data, stack copies or AUX data, which are summed as bytes.
 */
#include "perfuzz/data.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t sum_words(const uint64_t *words, size_t count)
{
    uint64_t sum = 0;
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        sum += words[i] + words[i + 1] + words[i + 2] + words[i + 3];
    for (; i < count; i++)
        sum += words[i];
    return sum;
}

static uint64_t sum_bytes(pfz_bytes bytes)
{
    uint64_t sum = bytes.size;
    for (size_t i = 0; i < bytes.size; i++)
        sum += bytes.data[i];
    return sum;
}

static uint64_t sum_regs(const pfz_regs *regs)
{
    return regs->abi + sum_words(regs->values, regs->count) +
           sum_words(regs->simd, regs->simd_count);
}

static uint64_t sum_sample(const pfz_sample *s)
{
    uint64_t sum = s->ip + (uint32_t)s->pid + (uint32_t)s->tid + s->time + s->addr + s->id +
                   s->identifier + s->stream_id + s->cpu + s->period + s->weight + s->weight2 +
                   s->weight3 + s->data_src + s->transaction + s->phys_addr + s->cgroup +
                   s->data_page_size + s->code_page_size + s->stack_user_used +
                   s->read.time_enabled + s->read.time_running + s->branches.hw_index;
    for (size_t i = 0; i < s->read.count; i++)
        sum += s->read.counters[i].value + s->read.counters[i].id + s->read.counters[i].lost;
    for (size_t i = 0; i < s->branches.count; i++) {
        const pfz_branch *b = &s->branches.entries[i];
        sum += b->from + b->to + b->counters + b->cycles + b->mispredicted + b->predicted +
               b->in_transaction + b->aborted + b->type + b->speculation + b->new_type +
               b->privilege;
    }
    return sum + sum_words(s->callchain, s->callchain_count) + sum_regs(&s->regs_user) +
           sum_regs(&s->regs_intr) + sum_bytes(s->raw) + sum_bytes(s->stack_user) +
           sum_bytes(s->aux);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    pfz_error error;
    uint64_t samples = 0, sum = 0;
    pfz_reader *reader = pfz_reader_open(argv[1], NULL, &error);
    for (const pfz_record *record; reader && (record = pfz_reader_next(reader, &error));) {
        if (record->type == PFZ_RECORD_SAMPLE) {
            samples++;
            sum += sum_sample(record->sample);
        }
    }
    pfz_reader_close(reader);
    if (error.status)
        fprintf(stderr, "%s: %s\n", argv[1], error.message);
    else
        printf("%" PRIu64 " samples, checksum %016" PRIx64 "\n", samples, sum);
    return error.status != PFZ_OK;
}
