// The flow to the next frame, from that frame's flow back. A cell takes the vector that leads to it, turned round. Two
// steps back along the flow find that vector, from a seed that moves about as it does. What enters the picture or comes
// out from behind something has no true vector, so seeds are also taken from further off. Needs matching.cl and
// flow.cl.

// In cells.
#define SEED_DISTANCE 4
// A vector's mismatch counts twice if the two steps differ by this many samples.
#define CONSISTENT 4.0f

// One item for each cell. `field` gets the nearest whole vectors, as its second neighbour's.
kernel void reverse_flow(global float4 *flows, FlowFields fields, int slot, int next_slot, global int2 *vectors,
                         MotionField field) {
    const int2 cell = (int2)(get_global_id(0), get_global_id(1));
    if (cell.x >= fields.columns || cell.y >= fields.rows)
        return;
    global const float4 *back = flows + flow_index(fields, fields.backward, next_slot, 0);
    float4 best = back[flow_index(fields, 0, 0, cell)];
    float least = INFINITY;
    EACH_OF(5, seed) {
        const int2 side = (int2)((seed == 1) - (seed == 2), (seed == 3) - (seed == 4));
        float4 steps[3] = {back[flow_index(fields, 0, 0, cell + SEED_DISTANCE * side)]};
        EACH_OF(2, step)
            steps[step + 1] = back[flow_index(fields, 0, 0, cell + nearest_whole(steps[step].xy / -SIDE))];
        const float2 apart = (steps[2].xy - steps[1].xy) / CONSISTENT;
        const float cost = steps[2].z * (1.0f + apart.x * apart.x + apart.y * apart.y) * (seed ? RELUCTANCE : 1.0f);
        best = cost < least ? steps[2] : best;
        least = cost < least ? cost : least;
    }
    flows[flow_index(fields, fields.forward, slot, cell)] = (float4)(-best.xy, best.zw);
    if ((cell.x | cell.y) % 2 == 0)
        vectors[vector_index(field, 1, cell / 2)] = nearest_whole(-best.xy);
}
