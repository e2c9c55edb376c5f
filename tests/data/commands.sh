#!/usr/bin/env bash
# The data commands and the manual's example, on the project's own files.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"

corpus=$SOURCE_DIR/corpus/data
programs=$(dirname "$PERFUZZ")/tests/data

"$programs/make_data_corpus"
for file in *.data; do
    cmp "$file" "$corpus/$file" || fail "$file is not what make_corpus.c writes"
    expect_exit 0 "$PERFUZZ" data stats --json - <"$file"
    expect_text stdout '"samples":3,"records":'
done

expect_exit 0 "$programs/library_example" group_read.data
expect_equal "$(head -n 3 stdout)" $'cpu-clock 10/11 at 1000: 401000\n    401000\n    402000'
expect_exit 1 "$programs/library_example" absent.data

expect_exit 0 "$PERFUZZ" data stats -v padded_build_ids.data
expect_text stdout 'filename="/bin/two"'
expect_text stderr 'warning: padded_build_ids.data: offset '
expect_exit 1 "$PERFUZZ" data stats "$SOURCE_DIR/LICENSE"
expect_text stderr 'LICENSE: offset 0: not a perf.data file'
expect_exit 2 "$PERFUZZ" data stats lbr.data dwarf.data

expect_exit 0 "$PERFUZZ" data dump --json tracepoint.data
expect_text stdout '"trace":{"result":-2,"comm":"abcd","path":"/\u001b","tail":"77"}}'
expect_exit 0 "$PERFUZZ" data dump tracepoint.data
expect_text stdout 'path="/\x1b"'
expect_exit 0 "$PERFUZZ" data dump --type Sample --fields ip,time - < <(cat auxtrace.data)
expect_equal "$(head -n 1 stdout)" 'SAMPLE event="cpu-clock" ip=0x401000 time=1000'
expect_exit 2 "$PERFUZZ" data dump --type smaple lbr.data
expect_text stderr 'did you mean SAMPLE'

expect_exit 0 "$PERFUZZ" data check unknown_record.data
expect_text stdout 'note: records of an unknown type: 2'
expect_exit 1 "$PERFUZZ" data check --json killed.data
expect_text stdout '{"offset":352,"message":"the last record is cut off after 27 bytes"}'
expect_text stdout '"ok":false,"problem_count":2'

for file in killed padded_build_ids status_text compressed2; do
    expect_exit 0 "$PERFUZZ" data convert $file.data -o repaired --byte-order big
    expect_exit 0 "$PERFUZZ" data check repaired
    expect_text stdout '3 samples'
done
"$PERFUZZ" data convert lbr.data -o - | "$PERFUZZ" data stats - >stdout
expect_text stdout 'pipe, little-endian'

# No input is overwritten, and a failure leaves the old output as it was.
ln lbr.data alias
expect_exit 2 "$PERFUZZ" data convert lbr.data -o alias
cp repaired before
expect_exit 1 "$PERFUZZ" data convert "$SOURCE_DIR/LICENSE" -o repaired
expect_exit 1 bash -c 'ulimit -f 0; exec "$@" 2>/dev/null' - "$PERFUZZ" data convert lbr.data -o repaired
cmp before repaired
expect_equal "$(find . -name '.perfuzz-*')" ''

# Links are written through, even before their target exists, and >> keeps what was there.
mkdir links
ln -s target links/link
ln -s loop links/loop
ln -s /dev/stdout links/out
for command in "convert --form pipe" "export --format folded"; do
    read -ra words <<<"$command"
    rm -f links/target
    expect_exit 0 "$PERFUZZ" data "${words[@]}" lbr.data -o links/link
    [[ -L links/link && -s links/target ]] || fail "$command replaced the link"
    expect_exit 1 "$PERFUZZ" data "${words[@]}" lbr.data -o links/loop
    expect_exit 2 "$PERFUZZ" data "${words[@]}" lbr.data -o alias
    for output in /dev/stdout /proc/self/fd/1 links/out; do
        echo kept >log
        "$PERFUZZ" data "${words[@]}" lbr.data -o $output >>log
        cmp log <(echo kept && cat links/target) || fail "$command -o $output damaged the log"
    done
done

for command in stats dump check export "convert -o limited"; do
    read -ra words <<<"$command"
    expect_exit 1 "$PERFUZZ" data "${words[@]}" --max-decompressed 10 compressed2.data
    grep -q 'limit of 10 bytes' stdout stderr || fail "$command does not name the limit"
    expect_exit 0 "$PERFUZZ" data "${words[@]}" --max-decompressed 10000 compressed2.data
done

# start_live FILE: converts from a pipe that stays open. Job control lets it see SIGINT.
start_live() {
    set -m
    "$PERFUZZ" data convert live -o finished 2>live.log &
    set +m
    exec 3>live
    cat "$1" >&3
    until compgen -G '.perfuzz-*' >/dev/null; do sleep 0.01; done
}

interrupt_once() {
    kill -INT $!
    until grep -q 'Ctrl-C again' live.log; do sleep 0.01; done
}

expect_no_output() {
    expect_exit 1 wait $!
    expect_text live.log interrupted
    expect_equal "$(find . -name finished -o -name '.perfuzz-*')" ''
    exec 3>&-
}

# An idle pipe does not keep it from stopping, and a stream that Ctrl-C cut short gives no output.
"$PERFUZZ" data convert lbr.data --form pipe -o piped
round='\x44\0\0\0\0\0\x08\0'
mkfifo live
start_live piped
kill -TERM $!
expect_no_output
start_live piped
interrupt_once
kill -INT $!
expect_no_output
for ending in '' "$round\x09"; do
    start_live piped
    interrupt_once
    printf %b "$ending" >&3
    exec 3>&-
    expect_no_output
done

# perf finishes its round at Ctrl-C, and nothing of that is lost.
start_live piped
interrupt_once
printf %b "$round" >&3
exec 3>&-
wait $!
expect_exit 0 "$PERFUZZ" data check finished

# A directory: the same samples in the header's file and in two more.
mkdir threads
cp lbr.data threads/data
tail -c +257 lbr.data | tee threads/data.0 >threads/data.10
expect_exit 0 "$PERFUZZ" data dump --time-order --fields time threads
expect_equal "$(sed 's/.*=100//' stdout | tr -d '\n')" 000111222
expect_exit 2 "$PERFUZZ" data convert threads -o threads/data.0
truncate -s -1 threads/data.10
expect_exit 1 "$PERFUZZ" data check threads
expect_text stdout 'data.10: the last record is cut off'

# From `perf sched stats record` of perf 7.3, in a guest.
expect_exit 0 "$PERFUZZ" data convert --byte-order big -o schedstat.data "$SOURCE_DIR/tests/data/schedstat.data"
for file in "$SOURCE_DIR/tests/data/schedstat.data" schedstat.data; do
    expect_exit 0 "$PERFUZZ" data check "$file"
    expect_exit 0 "$PERFUZZ" data dump "$file"
    expect_text stdout 'cpu=1 version=17 yld_count=0 array_exp=0 sched_count=0 sched_goidle=0 ttwu_count=0 ttwu_local=0 rq_cpu_time=5101117737'
    expect_no_text stdout extra=
    expect_exit 0 "$PERFUZZ" data stats --verbose "$file"
    expect_text stdout '{cpu=1 domains=[{domain=0 name="MC" cpu_mask="3" cpus="0-1"}]}'
done
