// A network's last layer, made on the lanes as they are, and only for the outputs that are used. It has 1x1 taps and
// one group of inputs, and neither rectifies nor has a skip. The weights lie as in network/cpu.cl. Needs stage.cl.

// The sums of a part fill up to three quarters of the registers.
#define CLOSING_PARTS ((OUT_END - 1) / (3 * LANES / 2) + 1)
#define PART_OUTPUTS ((OUT_END - 1) / CLOSING_PARTS + 1)

// The channels are its inputs, and become its outputs.
INLINE void close_lanes(Floats channels[GROUP_CHANNELS], global const float *weights) {
    Floats sums[CLOSING_PARTS * PART_OUTPUTS];
    EACH_OF(CLOSING_PARTS *PART_OUTPUTS, output)
        sums[output] = 0.0f;
    EACH_OF(CLOSING_PARTS, part) {
        NO_UNROLL
        for (long input = 0; input < GROUP_CHANNELS; input++) {
            EACH_OF(PART_OUTPUTS, index) {
                const int output = (part * PART_OUTPUTS + index) % OUT_END;
                sums[part * PART_OUTPUTS + index] +=
                    weights[16 * (output / 16 * GROUP_CHANNELS + input) + output % 16] * channels[input];
            }
        }
    }
    EACH_OF(OUT_END, output)
        channels[output] = sums[output];
}
