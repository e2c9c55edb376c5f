#!/usr/bin/env bash
# What the zstd program compresses, at every level and with its main options, decodes to the same.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need zstd

unzstd=$BUILD_DIR/tests/zstd/unzstd
make_input=$BUILD_DIR/tests/zstd/zstd_make_input

# decodes_to FILE CHUNK_SIZE WHAT: packed.zst holds the file.
decodes_to() {
    "$unzstd" "$2" <packed.zst | cmp -s - "$1" || fail "wrong output: $3"
}

# round_trip FILE CHUNK_SIZE OPTION...
round_trip() {
    zstd -qc --single-thread "${@:3}" "$1" >packed.zst
    decodes_to "$1" "$2" "$*"
}

for level in {1..22}; do
    "$make_input" "$level" 400000 >plain
    round_trip plain $((level * 997)) --ultra "-$level"
done
for option in --fast=1 --fast=20 --no-check --no-content-size --no-compress-literals \
    --target-compressed-block-size=1400 --long=27 --rsyncable; do
    zstd -qc "$option" plain >packed.zst
    decodes_to plain 65535 "$option"
done
round_trip "$PERFUZZ" 0 -5

# Windows that wrap many times, at a place that depends on the blocks' sizes.
for log in 10 11 14 17 18; do
    "$make_input" "$log" 1200000 >plain
    round_trip plain 0 -7 "--zstd=wlog=$log"
    round_trip plain 333 -3 "--zstd=wlog=$log"
done

# Short inputs have the short headers, single streams and predefined tables. They form one stream.
for size in 0 1 2 3 7 31 32 33 63 100 255 256 257 600 1023 1024 5000 65791 65792 131072 131073; do
    "$make_input" "$size" "$size" >"short.$size"
done
head -c 300000 /dev/zero >short.zeros
cat short.* >plain
for level in 1 6 16; do
    zstd -qc "-$level" short.* >packed.zst
    decodes_to plain 1 "short inputs at level $level"
done

# The largest window is the one that perf's level 22 asks for.
zstd -qc -1 --zstd=wlog=27 <plain >packed.zst
decodes_to plain 0 "a window of 128 MiB"
zstd -qc -1 --zstd=wlog=28 <plain >packed.zst
expect_exit 1 "$unzstd" <packed.zst
expect_text stderr "the limit is 128 MiB"
