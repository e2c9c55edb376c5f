#include "kernel/campaign/state.h"

#include "common/os/owned.h"
#include "kernel/campaign/summary.h"

int campaign_claim_folder(const char *folder, pfz_error *error)
{
    static const marked_file marked[] = {
        {SUMMARY_FILE, {"\"programs\"", "\"opens_ok\"", "\"rings_holding\""}},
        {STATS_FILE, {"perfuzz-counters"}},
        {0},
    };
    /* A campaign saves its summary before its first boot, so a kill leaves none of these alone. */
    static const later_names later[] = {
        {"", "boot-failure\\.log"},
        {"drafts/", "[0-9a-f]{16}\\.prog"},
        {"gcov/", "[0-9]+"},
        {"gcov-history/", "[0-9]+-[0-9]+"},
        {"lost/", "[0-9]+"},
        {"stuck/", "[0-9]+"},
        {0},
    };
    static const folder_use use = {
        "fuzz", "another campaign is running here; give each its own --out, and the same --corpus",
        marked, later};
    return folder_claim(folder, &use, error);
}
