#!/usr/bin/env bash
# The build for OSS-Fuzz and ClusterFuzzLite. It honours CC, CFLAGS, CXX, CXXFLAGS and
# LIB_FUZZING_ENGINE, builds in $WORK, and leaves each target with its dictionary and its seeds in $OUT.

# shellcheck source=scripts/lib/fuzz.sh
source "$(dirname "$0")/../scripts/lib/fuzz.sh"

: "${OUT:?must name the folder for the targets}" "${LIB_FUZZING_ENGINE:?must hold the link flags of the engine}"
choose_harnesses "${1:-all}"
folder=${WORK:-$FUZZ_BUILD}/oss-fuzz
mkdir -p "$OUT"
OUT=$(realpath "$OUT")

cmake -S "$ROOT" -B "$folder" -DCMAKE_BUILD_TYPE=None -DPERFUZZ_TESTS=OFF -DPERFUZZ_FUZZ_ENGINE="$LIB_FUZZING_ENGINE"
cmake --build "$folder" --parallel "$(nproc)" --target fuzz-dictionary "${chosen[@]/#/fuzz-}"
for name in "${chosen[@]}"; do
    cp "$folder/fuzz/fuzz-$name" "$OUT"
    "$folder/fuzz/fuzz-dictionary" "$name" "$OUT/fuzz-$name.dict"
    mapfile -t inputs < <(committed_inputs "$name")
    (cd "$ROOT/corpus" && cmake -E tar cf "$OUT/fuzz-${name}_seed_corpus.zip" --format=zip "${inputs[@]#"$ROOT/corpus/"}")
done
