/*
 * Usage: one_sample OUTPUT user|kernel PATH START OFFSET IP [REGISTERS STACK]
 * Writes a recording of one mapping and one sample in it. The last two are files of 64-bit words:
 * all of arm64's registers, and what lies from its stack pointer on.
 */
#include "perfuzz/perfuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t read_file(const char *path, void *to, size_t room)
{
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(to, 1, room, file) : 0;
    if (file)
        fclose(file);
    return size;
}

int main(int argc, char **argv)
{
    static const char text[] =
        "size=128 sample_period=7 sample_regs_user=0x1ffffffff sample_stack_user=8192 "
        "sample_type=IP|TID|REGS_USER|STACK_USER";
    static uint64_t registers[33], stack[1024];
    if (argc != 7 && argc != 9)
        return 2;
    uint16_t mode = strcmp(argv[2], "kernel") == 0 ? PFZ_RECORD_MISC_KERNEL : PFZ_RECORD_MISC_USER;
    const pfz_mmap_record map = {
        1, 1, strtoull(argv[4], NULL, 16), 1 << 24, strtoull(argv[5], NULL, 16), argv[3]};
    pfz_sample sample = {.pid = 1, .tid = 1, .ip = strtoull(argv[6], NULL, 16)};
    if (argc == 9) {
        size_t count = read_file(argv[7], registers, sizeof registers) / 8;
        sample.regs_user = (pfz_regs){PFZ_SAMPLE_REGS_ABI_64, 0, count, registers};
        sample.stack_user =
            (pfz_bytes){(const uint8_t *)stack, read_file(argv[8], stack, sizeof stack)};
        sample.stack_user_used = sample.stack_user.size;
        sample.ip = registers[32];
    }
    pfz_attr *attr = pfz_attr_parse(text, strlen(text), NULL);
    pfz_writer *writer = pfz_writer_open(argv[1], NULL, NULL);
    const pfz_record records[] = {{PFZ_RECORD_MMAP, mode, &sample, {&map}, attr},
                                  {PFZ_RECORD_SAMPLE, mode, &sample, {NULL}, attr}};
    bool failed = !attr || !writer || pfz_writer_add_event(writer, attr, NULL, NULL, 0, NULL) ||
                  pfz_writer_add_record(writer, &records[0], NULL) ||
                  pfz_writer_add_record(writer, &records[1], NULL) ||
                  pfz_writer_finish(writer, NULL);
    pfz_writer_close(writer);
    pfz_attr_free(attr);
    return failed;
}
