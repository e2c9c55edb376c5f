#!/usr/bin/env bash
# Programs that syzkaller itself has made import with all their opens.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

folder=$SOURCE_DIR/../shared/cases/syzkaller
[[ -f $folder/01.syz ]] || skip "there is no $folder"
for file in "$folder"/*.syz; do
    expect_exit 0 "$PERFUZZ" corpus import "${file##*/}" "$file"
    expect_equal "$(grep -c ' open ' "${file##*/}"/*.prog)" "$(grep -c 'perf_event_open' "$file")"
    expect_no_text stdout 'left out ioctl'
done
