/* Writes the files of corpus/data into the current folder. Each has three samples. */
#include "craft.h"
#include "lib/base/bytes.h"

#include <stdio.h>

#define CLOCK "type=SOFTWARE config=CPU_CLOCK sample_period=1000 "
#define LE PFZ_LITTLE_ENDIAN

/* With IP, TID and TIME, then the given words. */
static void add_samples(craft *file, const uint64_t *words, size_t count)
{
    for (uint64_t i = 0; i < 3; i++) {
        craft_begin(file, 9, 2);
        craft_words(file, WORDS(0x401000 + 16 * i, craft_pair(file, 10, 11), 1000 + i));
        craft_words(file, words, count);
        craft_end(file);
    }
}

static void make_plain(craft *file)
{
    craft_event(file, CLOCK "size=128 sample_type=IP|TID|TIME");
    add_samples(file, NULL, 0);
    craft_string(file, &file->features[3], "example");
}

static void group_read(craft *file)
{
#define GROUP "size=128 sample_type=IP|TID|TIME|ID|READ|CALLCHAIN read_format=ID|GROUP|LOST"
    craft_event(file, CLOCK GROUP);
    craft_event(file, "type=SOFTWARE config=PAGE_FAULTS " GROUP);
    add_samples(file, WORDS(100, 2, 5, 100, 7, 6, 101, 9, 2, 0x401000, 0x402000));
    craft_file(file);
}

static void dwarf(craft *file)
{
    craft_event(file, CLOCK "size=128 sample_type=IP|TID|TIME|REGS_USER|STACK_USER|DATA_SRC "
                            "sample_regs_user=0x180 sample_stack_user=16");
    add_samples(file, WORDS(2, 0x7000, 0x401000, 16, 0xaa, 0xbb, 8, 0x21));
    craft_file(file);
}

static void compressed2(craft *file)
{
    make_plain(file);
    craft_compress(file, 83, 41);
    craft_file(file);
}

static void long_attr(craft *file)
{
    craft_event(file, CLOCK "size=256 sample_type=IP|TID|TIME");
    file->attrs[0].data[250] = 1;
    add_samples(file, NULL, 0);
    craft_file(file);
}

static void unknown_record(craft *file)
{
    craft_record(file, 50, WORDS(1));
    craft_record(file, 999, WORDS(2));
    make_plain(file);
    craft_file(file);
}

/* Its payload would pass for a sample. */
static void auxtrace(craft *file)
{
    craft_record(file, 71, WORDS(32, 0, 0, 0, 0));
    craft_record(file, 9, WORDS(1, 2, 3));
    make_plain(file);
    craft_file(file);
}

static void simpleperf(craft *file)
{
    static const char meta_info[] = "event_type_info\0cpu-cycles,0,0\ntask-clock:u,1,1";
    craft_event(file, "size=112 sample_period=1 sample_type=IP|TID|TIME|ID");
    craft_event(file, "size=112 type=SOFTWARE config=TASK_CLOCK sample_type=IP|TID|TIME|ID");
    file->without_ids = true;
    craft_record(file, 32774, WORDS(2, 0, 7, 1, 8));
    add_samples(file, WORDS(8));
    pfz_buf_append(&file->features[129], meta_info, sizeof meta_info);
    craft_file(file);
}

static void lbr(craft *file)
{
    craft_event(file, CLOCK "size=128 sample_type=IP|TID|TIME|CALLCHAIN|BRANCH_STACK "
                            "branch_sample_type=USER|CALL_STACK|HW_INDEX");
    add_samples(file, WORDS(1, 0x401000, 1, 31, 0x403000, 0x404000, 2));
    craft_file(file);
}

static void padded_build_ids(craft *file)
{
    for (int i = 0; i < 2; i++) {
        craft_begin(file, 0, 2);
        pfz_buf_put32(&file->records, UINT32_MAX, LE);
        craft_words(file, WORDS(0xabcd, 0, 0));
        pfz_buf_puts(&file->records, i ? "/bin/two" : "/bin/one");
        pfz_buf_zeros(&file->records, 56);
        craft_end(file);
        pfz_buf_zeros(&file->records, 36);
    }
    file->features[2] = file->records;
    file->records = (pfz_buf){0};
    make_plain(file);
    craft_file(file);
}

static void killed(craft *file)
{
    make_plain(file);
    craft_record(file, 9, WORDS(1, 2, 3));
    pfz_buf *out = craft_file(file);
    pfz_store64(out->data + 48, 0, LE);
    pfz_buf_truncate(out, (size_t)pfz_load64(out->data + 40, LE) + file->records.size - 5);
}

static void status_text(craft *file)
{
    make_plain(file);
    pfz_buf_puts(craft_pipe(file), "[ perf record: Woken up 1 times to write data ]\n"
                                   "[ perf record: Captured and wrote 0.000 MB - ]\n");
}

static void tracepoint(craft *file)
{
    static const char head[] =
        "\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0header_page\0\0\0\0\0\0\0\0\0"
        "header_event\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0demo\0\1\0\0";
    static const char format[] = "name: open\nID: 42\nformat:\n"
                                 "\tfield:int result;\toffset:0;\tsize:4;\tsigned:1;\n"
                                 "\tfield:char comm[4];\toffset:4;\tsize:4;\tsigned:0;\n"
                                 "\tfield:__data_loc char[] path;\toffset:8;\tsize:4;\tsigned:0;\n"
                                 "\tfield:__rel_loc u8[] tail;\toffset:12;\tsize:4;\tsigned:0;\n"
                                 "\tfield:void * far;\toffset:16;\tsize:8;\tsigned:0;\n"
                                 "\nprint fmt: \"%d\", REC->result\n";
    pfz_buf_append(&file->features[1], head, sizeof head);
    pfz_buf_put64(&file->features[1], strlen(format), LE);
    pfz_buf_puts(&file->features[1], format);
    pfz_buf_zeros(&file->features[1], 4 + 4 + 8);
    craft_event(file,
                "size=128 type=TRACEPOINT config=42 sample_period=1 sample_type=IP|TID|TIME|RAW");
    add_samples(file,
                WORDS(craft_pair(file, 20, UINT32_MAX - 1), craft_pair(file, 0x64636261, 0x30010),
                      craft_pair(file, 0x10003, 0x77001b2f)));
    craft_file(file);
}

#define FILE_FROM(function)         \
    {                               \
#function ".data", function \
    }

static const struct {
    const char *name;
    void (*make)(craft *file);
} files[] = {
    FILE_FROM(group_read),       FILE_FROM(dwarf),    FILE_FROM(compressed2), FILE_FROM(long_attr),
    FILE_FROM(unknown_record),   FILE_FROM(auxtrace), FILE_FROM(simpleperf),  FILE_FROM(lbr),
    FILE_FROM(padded_build_ids), FILE_FROM(killed),   FILE_FROM(status_text), FILE_FROM(tracepoint),
};

int main(void)
{
    static craft file;
    for (size_t i = 0; i < PFZ_COUNT(files); i++) {
        files[i].make(&file);
        FILE *out = fopen(files[i].name, "wb");
        if (!out || fwrite(file.out.data, file.out.size, 1, out) != 1 || fclose(out) != 0) {
            perror(files[i].name);
            return 1;
        }
        craft_free(&file);
    }
    return 0;
}
