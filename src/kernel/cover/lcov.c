#include "kernel/cover/coverage.h"
#include "lib/base/escape.h"

#include <inttypes.h>
#include <string.h>

static void end_with_name(pfz_buf *out, const char *name)
{
    pfz_buf_printable(out, name, strlen(name));
    pfz_buf_putc(out, '\n');
}

static void print_functions(const covered_file *file, pfz_buf *out)
{
    size_t called = 0;
    for (size_t i = 0; i < file->function_count; i++) {
        const covered_function *function = &file->functions[i];
        pfz_buf_printf(out, "FN:%" PRIu32 ",", function->first_line);
        end_with_name(out, function->name);
        pfz_buf_printf(out, "FNDA:%" PRIu64 ",", function->calls);
        end_with_name(out, function->name);
        called += function->calls != 0;
    }
    pfz_buf_printf(out, "FNF:%zu\nFNH:%zu\n", file->function_count, called);
}

void coverage_print_lcov(const coverage *all, pfz_buf *out)
{
    for (size_t i = 0; i < all->count; i++) {
        const covered_file *file = &all->files[i];
        pfz_buf_puts(out, "TN:perfuzz\nSF:");
        end_with_name(out, file->path);
        print_functions(file, out);
        for (size_t number = 0; number < file->line_count; number++) {
            if (file->lines[number].is_code)
                pfz_buf_printf(out, "DA:%zu,%" PRIu64 "\n", number, file->lines[number].runs);
        }
        line_share share = coverage_of_file(file);
        pfz_buf_printf(out, "LF:%" PRIu64 "\nLH:%" PRIu64 "\nend_of_record\n", share.total,
                       share.reached);
    }
}
