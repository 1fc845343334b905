// `quell devices`: lists the OpenCL devices, or says why there are none.
#include <stdio.h>

#include <quell/quell.h>

static void print_message(void *opaque, quell_log_level level, const char *message) {
    (void)opaque;
    if (level <= QUELL_LOG_WARNING)
        fprintf(stderr, "%s\n", message);
}

static void print_device(void *opaque, const quell_device_info *info) {
    (void)opaque;
    printf("%d: %s (%s, %llu MiB, %s)%s\n", info->index, info->name, info->is_gpu ? "GPU" : "CPU",
           info->memory_bytes >> 20, info->driver, info->is_default ? " [default]" : "");
    if (info->fault)
        printf("   Not used: %s\n", info->fault);
}

int main(void) {
    const quell_log log = {print_message, NULL};
    return quell_list_devices(log, print_device, NULL) == QUELL_OK ? 0 : 1;
}
