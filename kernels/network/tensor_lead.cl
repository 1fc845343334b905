// An enlarging layer within the work-group of the 3x3 layer that reads it, which has one group of inputs. Needs
// tensor_tiles.cl, whose `in` is then the enlarging layer's skip. If the 3x3 layer has a skip, that is its input. If
// not, a later layer may need that input, and it is written to `enlarged`.
//
// Each of the four warps makes one group of the sums: half of the channels in every other row. Their order is that of
// output_index, and the weights lie as in tensor_strips.cl.

#define SMALL_WIDTH (8 * ACROSS + 2)
#define SMALL_SAMPLES (SMALL_WIDTH * (DOWN * ROWS / 2 + 1))
// The strips of 16 samples whose loads overlap.
#define STRIPS_AT_ONCE 3

INLINE void add_enlarged(local Step *held, Layer layer, int2 tile, local uint *words LEAD_PARAMS) {
    const int group = ITEM / 32, is_odd = group / 2, piece = LANE % 4;
    const int2 size = layer.size / 2, corner = tile / 2 - (int2)(1, is_odd);
    Weights weights[LEADS][4];
    EACH_OF(4 * LEADS, index)
        weights[index / 4][index % 4] = lead[(4 * LEADS * group + index) * 32 + LANE];
    local Piece *samples = held[group % 2].samples[piece / 2];
    enlarged += (group % 2 * 2 + piece / 2) * piece_step(layer.size);
    close_batch();
    EACH_OF((SMALL_SAMPLES - 1) / (16 * STRIPS_AT_ONCE) + 1, round) {
        Piece inputs[LEADS][2 * STRIPS_AT_ONCE];
        int2 places[2 * STRIPS_AT_ONCE]; // In the tile. Beyond the frame, the held zeros stay.
        EACH_OF(2 * STRIPS_AT_ONCE, index) {
            const uint number = 8 * (2 * STRIPS_AT_ONCE * round + index) + LANE / 4;
            const int2 at = corner + (int2)(number % SMALL_WIDTH, number / SMALL_WIDTH);
            const bool exists = number < SMALL_SAMPLES && is_within(size, at.x, at.y);
            places[index] = exists ? 2 * at + (int2)(piece % 2, is_odd) - tile : (int2)(-2);
            const int first = exists ? piece_index(size, 0, at.x, at.y) + piece * piece_step(size) : 0;
            EACH_OF(LEADS, part)
                inputs[part][index] = *piece_at(small, first + piece_index(size, part, 0, 0));
        }
        if (round == 0) {
            await_batch();
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        EACH_OF(STRIPS_AT_ONCE, strip) {
            float sums[4][4] = {{0.0f}};
            EACH_OF(4 * LEADS, index)
                add_group(sums[index % 4], inputs[index / 4] + 2 * strip, weights[index / 4][index % 4], words);
            EACH_OF(2, second) {
                const int2 at = places[2 * strip + second];
                if (!is_inside(at.x + 1, HELD_WIDTH))
                    continue;
                local Piece *own = samples + (at.y + 1) * HELD_WIDTH + at.x + 1;
                const Piece sum = finish_piece(sums, second, 0, *own);
                *own = sum;
                if (!layer.has_skip && is_within((int2)(16 * ACROSS, DOWN * ROWS), at.x, at.y))
                    *piece_at(enlarged, piece_index(layer.size, 0, tile.x + at.x, tile.y + at.y)) = sum;
            }
        }
    }
}
