#include "kernel/cover/coverage.h"

#include "common/os/alloc.h"

#include <stdlib.h>
#include <string.h>

#define SUBSYSTEM "kernel/events/"

static const char *name_in(const char *path)
{
    const char *name = NULL;
    for (const char *at = path; (at = strstr(at, SUBSYSTEM)); at++)
        name = at == path || at[-1] == '/' ? at : name;
    return name && strcmp(name + strlen(name) - 2, ".c") == 0 ? name : NULL;
}

covered_file *coverage_file(coverage *all, const char *path)
{
    const char *name = name_in(path);
    if (!name)
        return NULL;
    for (size_t i = 0; i < all->count; i++) {
        if (strcmp(all->files[i].name, name) == 0)
            return &all->files[i];
    }
    covered_file *file = XPUSH(all->files, all->count);
    file->path = xstrdup(path);
    file->name = file->path + (name - path);
    return file;
}

static uint64_t saturated_sum(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return pfz_add(a, b, &sum) ? sum : UINT64_MAX;
}

void coverage_add_line(covered_file *file, uint32_t number, uint64_t runs)
{
    while (file->line_count <= number)
        XPUSH(file->lines, file->line_count)->runs = 0;
    file->lines[number] = (covered_line){saturated_sum(file->lines[number].runs, runs), true};
}

void coverage_add_function(covered_file *file, const covered_function *function)
{
    for (size_t i = 0; i < file->function_count; i++) {
        if (strcmp(file->functions[i].name, function->name) == 0) {
            file->functions[i].calls = saturated_sum(file->functions[i].calls, function->calls);
            return;
        }
    }
    covered_function *added = XPUSH(file->functions, file->function_count);
    *added = *function;
    added->name = xstrdup(function->name);
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const covered_file *)a)->name, ((const covered_file *)b)->name);
}

static int compare_functions(const void *a, const void *b)
{
    const covered_function *first = a, *second = b;
    if (first->first_line == second->first_line)
        return strcmp(first->name, second->name);
    return first->first_line < second->first_line ? -1 : 1;
}

void coverage_sort(coverage *all)
{
    if (all->count)
        qsort(all->files, all->count, sizeof *all->files, compare_files);
    for (size_t i = 0; i < all->count; i++) {
        covered_file *file = &all->files[i];
        if (file->function_count)
            qsort(file->functions, file->function_count, sizeof *file->functions,
                  compare_functions);
    }
}

void coverage_clear(coverage *all)
{
    for (size_t i = 0; i < all->count; i++) {
        covered_file *file = &all->files[i];
        for (size_t function = 0; function < file->function_count; function++)
            free(file->functions[function].name);
        free(file->functions);
        free(file->lines);
        free(file->path);
    }
    free(all->files);
    *all = (coverage){0};
}

static line_share share_between(const covered_file *file, size_t first, size_t last)
{
    line_share share = {0};
    for (size_t number = first; number <= last && number < file->line_count; number++) {
        share.total += file->lines[number].is_code;
        share.reached += file->lines[number].runs != 0;
    }
    return share;
}

line_share coverage_of_file(const covered_file *file)
{
    return share_between(file, 0, file->line_count);
}

line_share coverage_of_function(const covered_file *file, const covered_function *function)
{
    return share_between(file, function->first_line, function->last_line);
}

line_share coverage_of_all(const coverage *all)
{
    line_share sum = {0};
    for (size_t i = 0; i < all->count; i++) {
        line_share share = coverage_of_file(&all->files[i]);
        sum = (line_share){sum.reached + share.reached, sum.total + share.total};
    }
    return sum;
}

double line_share_percent(line_share share)
{
    return share.total ? 100.0 * (double)share.reached / (double)share.total : 0;
}

void coverage_print_gaps(const covered_file *file, const covered_function *function, pfz_buf *out)
{
    size_t end = PFZ_MIN((size_t)function->last_line + 1, file->line_count);
    const char *separator = "";
    for (size_t first = function->first_line; first < end; first++) {
        if (!file->lines[first].is_code || file->lines[first].runs)
            continue;
        size_t last = first;
        for (size_t next = first + 1; next < end && !file->lines[next].runs; next++)
            last = file->lines[next].is_code ? next : last;
        pfz_buf_printf(out, "%s%zu", separator, first);
        if (last > first)
            pfz_buf_printf(out, "-%zu", last);
        separator = " ";
        first = last;
    }
}
