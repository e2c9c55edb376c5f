/*
 * Usage: unzstd [CHUNK_SIZE] <COMPRESSED >PLAIN
 * Drives the decoder for the comparison with the zstd program, and for the benchmark.
 */
#include "lib/zstd/zstd.h"

#include <stdio.h>
#include <stdlib.h>

static const char *decompress(pfz_zstd *zstd, size_t chunk_size, pfz_error *error)
{
    static uint8_t chunk[1 << 20];
    if (chunk_size == 0 || chunk_size > sizeof chunk)
        chunk_size = sizeof chunk;
    for (size_t size; (size = fread(chunk, 1, chunk_size, stdin)) != 0;) {
        pfz_zstd_bytes input = {chunk, size}, output;
        do {
            if (pfz_zstd_decode(zstd, &input, &output, error))
                return error->message;
            if (output.size && fwrite(output.data, output.size, 1, stdout) != 1)
                return "cannot write";
        } while (output.size);
    }
    if (ferror(stdin) || fflush(stdout))
        return "cannot read or write";
    return pfz_zstd_where(zstd) == PFZ_ZSTD_BETWEEN_FRAMES ? NULL : "the input ends in a frame";
}

int main(int argc, char **argv)
{
    pfz_error error;
    pfz_zstd *zstd = pfz_zstd_new();
    size_t chunk_size = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    const char *failure = zstd ? decompress(zstd, chunk_size, &error) : "out of memory";
    if (failure)
        fprintf(stderr, "unzstd: %s\n", failure);
    pfz_zstd_free(zstd);
    return failure != NULL;
}
