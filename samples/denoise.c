// Denoises raw 16-bit grey frames from standard input to standard output: denoise WIDTH HEIGHT
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <quell/quell.h>

static void print_message(void *opaque, quell_log_level level, const char *message) {
    if (level <= QUELL_LOG_INFO)
        fprintf(opaque, "%s\n", message);
}

// The library has already logged the cause.
static void check(quell_status status) {
    if (status < 0)
        exit(1);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "Usage: denoise WIDTH HEIGHT <input >output\n");
        return 2;
    }
    quell_device_params device_params;
    quell_device_defaults(&device_params, sizeof device_params);
    device_params.log = (quell_log){print_message, stderr};
    quell_device *device;
    check(quell_device_open(&device_params, &device));

    quell_format format;
    quell_format_defaults(&format, sizeof format);
    format.width = atoi(argv[1]);
    format.height = atoi(argv[2]);
    format.sample = QUELL_SAMPLE_U16;
    quell_stream_params stream;
    quell_stream_defaults(&stream, sizeof stream);
    stream.format = &format;
    quell_denoise_params params;
    quell_denoise_defaults(&params, sizeof params);
    quell_filter *filter;
    check(quell_denoise_create(device, &stream, &params, &filter));

    const size_t row_bytes = format.width * sizeof(uint16_t), bytes = row_bytes * format.height;
    quell_pinned *memory;
    check(quell_pinned_alloc(device, bytes, &memory));
    const quell_frame frame = {.data = {quell_pinned_data(memory)}, .stride = {(ptrdiff_t)row_bytes}};
    size_t got;
    do {
        got = fread(frame.data[0], 1, bytes, stdin);
        check(quell_filter_push(filter, got == bytes ? &frame : NULL, NULL, 0));
        while (quell_filter_ready(filter)) {
            check(quell_filter_pull(filter, &frame));
            fwrite(frame.data[0], 1, bytes, stdout);
        }
    } while (got == bytes);

    quell_pinned_free(memory);
    quell_filter_destroy(filter);
    quell_device_close(device);
    if (got == 0 && !ferror(stdin) && fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    fprintf(stderr, "%s\n", got ? "The input ends in the middle of a frame" : "Reading or writing failed");
    return 1;
}
