// Fourier transforms for CPUs, in the layout of spectra.cl: Stockham's passes, on eight lines at a time.
//
//     X(k) = sum over n of x(n) roots[n k mod length]
//
// Lengths have no factor above 7. Each item takes its share of the lines through two arrays of its own in `scratch`.

#define THERE 1
#define BACK 2

// One term of each of eight lines: the real parts, and then the imaginary ones.
typedef float16 Terms;

INLINE Terms turned(Terms terms, float8 real, float8 imaginary) {
    return (Terms)(terms.lo * real - terms.hi * imaginary, terms.lo * imaginary + terms.hi * real);
}

INLINE Terms times_i(Terms terms) {
    return (Terms)(-terms.hi, terms.lo);
}

// Swapping the parts before and after a transform makes it the inverse.
INLINE Terms swapped(Terms terms) {
    return (Terms)(terms.hi, terms.lo);
}

// The transform of `radix` terms, in place. `roots` are that length's own.
INLINE void butterfly(Terms *terms, int radix, const float2 *roots) {
    const Terms first = terms[0];
    if (radix == 2) {
        terms[0] = first + terms[1];
        terms[1] = first - terms[1];
    } else if (radix == 4) {
        const Terms even = first + terms[2], odd = terms[1] + terms[3];
        const Terms near = first - terms[2], far = times_i(terms[1] - terms[3]);
        terms[0] = even + odd;
        terms[1] = near - far;
        terms[2] = even - odd;
        terms[3] = near + far;
    } else {
        Terms sums[4], differences[4];
        UNROLL
        for (int n = 1; n < 4; n++) {
            if (2 * n < radix) {
                sums[n] = terms[n] + terms[radix - n];
                differences[n] = terms[n] - terms[radix - n];
                terms[0] += sums[n];
            }
        }
        UNROLL
        for (int k = 1; k < 4; k++) {
            Terms cosines = first, sines = 0.0f;
            UNROLL
            for (int n = 1; n < 4; n++) {
                if (2 * n < radix) {
                    cosines += sums[n] * roots[n * k % radix].x;
                    sines += differences[n] * roots[n * k % radix].y;
                }
            }
            if (2 * k < radix) {
                terms[k] = cosines + times_i(sines);
                terms[radix - k] = cosines - times_i(sines);
            }
        }
    }
}

// `done` is the product of the radices so far.
INLINE void pass(global const Terms *restrict from, global Terms *restrict to, global const float2 *roots, int length,
                 int done, int radix) {
    const int part = length / radix;
    float2 own_roots[7], turns[7];
    UNROLL
    for (int n = 0; n < 7; n++)
        own_roots[n] = roots[n < radix ? n * part : 0];
    for (int first = 0; first < part; first += done) {
        UNROLL
        for (int k = 1; k < 7; k++)
            turns[k] = roots[k < radix ? first * k : 0];
        for (int line = 0; line < done; line++) {
            Terms terms[7];
            UNROLL
            for (int n = 0; n < 7; n++)
                if (n < radix)
                    terms[n] = from[first + line + n * part];
            butterfly(terms, radix, own_roots);
            to[first * radix + line] = terms[0];
            UNROLL
            for (int k = 1; k < 7; k++)
                if (k < radix)
                    to[first * radix + line + k * done] = turned(terms[k], (float8)turns[k].x, (float8)turns[k].y);
        }
    }
}

// Returns whichever of the two arrays holds the result.
static global Terms *transform(global Terms *from, global Terms *to, global const float2 *roots, int length) {
    for (int done = 1; done < length;) {
        const int left = length / done;
        const int radix = left % 4 == 0 ? 4 : left % 2 == 0 ? 2 : left % 3 == 0 ? 3 : left % 5 == 0 ? 5 : 7;
        if (radix == 4)
            pass(from, to, roots, length, done, 4);
        else if (radix == 2)
            pass(from, to, roots, length, done, 2);
        else if (radix == 3)
            pass(from, to, roots, length, done, 3);
        else if (radix == 5)
            pass(from, to, roots, length, done, 5);
        else
            pass(from, to, roots, length, done, 7);
        done *= radix;
        global Terms *const written = to;
        to = from;
        from = written;
    }
    return from;
}

// The first of this item's share of `count` things, and the one past its last.
INLINE ulong2 share_of(ulong count) {
    return (ulong2)(get_global_id(0), get_global_id(0) + 1) * count / get_global_size(0);
}

// Transposes `count` floats, an even number, of each of sixteen rows.
INLINE void rows_to_lanes(global float *const *rows, global Terms *lanes, int count) {
    for (int x = 0; x < count; x += 2) {
        float2 pairs[16];
        UNROLL
        for (int row = 0; row < 16; row++)
            pairs[row] = vload2(0, rows[row] + x);
        const float16 upper = (float16)(pairs[0], pairs[1], pairs[2], pairs[3], pairs[4], pairs[5], pairs[6], pairs[7]);
        const float16 lower =
            (float16)(pairs[8], pairs[9], pairs[10], pairs[11], pairs[12], pairs[13], pairs[14], pairs[15]);
        lanes[x] = (Terms)(upper.even, lower.even);
        lanes[x + 1] = (Terms)(upper.odd, lower.odd);
    }
}

INLINE float16 interleaved(float8 even, float8 odd) {
    float16 both;
    both.even = even;
    both.odd = odd;
    return both;
}

INLINE void store_pairs(float16 pairs, global float *const *rows, int x) {
    vstore2(pairs.s01, 0, rows[0] + x);
    vstore2(pairs.s23, 0, rows[1] + x);
    vstore2(pairs.s45, 0, rows[2] + x);
    vstore2(pairs.s67, 0, rows[3] + x);
    vstore2(pairs.s89, 0, rows[4] + x);
    vstore2(pairs.sab, 0, rows[5] + x);
    vstore2(pairs.scd, 0, rows[6] + x);
    vstore2(pairs.sef, 0, rows[7] + x);
}

INLINE void lanes_to_rows(global const Terms *lanes, global float *const *rows, int count) {
    for (int x = 0; x < count; x += 2) {
        store_pairs(interleaved(lanes[x].lo, lanes[x + 1].lo), rows, x);
        store_pairs(interleaved(lanes[x].hi, lanes[x + 1].hi), rows + 8, x);
    }
}

// Sixteen real rows are eight complex ones, whose symmetric and antisymmetric parts are the rows' own spectra.
kernel void transform_rows(global float *samples, global Terms *scratch, global const float2 *roots, int length,
                           ulong count, int way) {
    global Terms *const one = scratch + get_global_id(0) * 2 * (length + 2), *const other = one + length + 2;
    const ulong2 share = share_of((count + 15) / 16);
    for (ulong bundle = share.x; bundle < share.y; bundle++) {
        global float *rows[16];
        for (int row = 0; row < 16; row++)
            rows[row] = samples + min(16 * bundle + row, count - 1) * (length + 2);
        rows_to_lanes(rows, one, way == THERE ? length : length + 2);
        if (way == THERE) {
            global Terms *const packed = transform(one, other, roots, length);
            global Terms *const parted = packed == one ? other : one;
            for (int k = 0; 2 * k <= length; k++) {
                const Terms term = 0.5f * packed[k], twin = 0.5f * packed[k ? length - k : 0];
                parted[2 * k] = term + twin;
                parted[2 * k + 1] = times_i(twin - term);
            }
            lanes_to_rows(parted, rows, length + 2);
        } else { // The transform of a reversed spectrum is the inverse of the spectrum.
            for (int k = 0; 2 * k <= length; k++) {
                const Terms imaginary = k == 0 || 2 * k == length ? (Terms)0.0f : times_i(one[2 * k + 1]);
                other[k] = one[2 * k] - imaginary;
                other[k ? length - k : 0] = one[2 * k] + imaginary;
            }
            lanes_to_rows(transform(other, one, roots, length), rows, length);
        }
    }
}

// Eight complex numbers, or as many of them as there are.
INLINE Terms load_terms(global const float *from, int count) {
    float16 pairs;
    if (count == 8) {
        pairs = vload16(0, from);
    } else {
        float some[16];
        for (int index = 0; index < 16; index++)
            some[index] = index < 2 * count ? from[index] : 0.0f;
        pairs = vload16(0, some);
    }
    return (Terms)(pairs.even, pairs.odd);
}

INLINE void store_terms(Terms terms, global float *to, int count) {
    if (count == 8) {
        vstore16(interleaved(terms.lo, terms.hi), 0, to);
    } else {
        float some[16];
        vstore16(interleaved(terms.lo, terms.hi), 0, some);
        for (int index = 0; index < 2 * count; index++)
            to[index] = some[index];
    }
}

// Along the middle axis of `slabs` x `length` x `lines` complex numbers. Between both `ways`, the terms are multiplied
// by the gain's, whose two parts are taken times `factors`.
kernel void transform_strided(global float *terms, global Terms *scratch, global const float2 *roots, int length,
                              ulong lines, int slabs, int ways, global const float *gain, float2 factors) {
    global Terms *const one = scratch + get_global_id(0) * 2 * length, *const other = one + length;
    const ulong bundles = (lines + 7) / 8, stride = 2 * lines;
    const ulong2 share = share_of(bundles * slabs);
    for (ulong bundle = share.x; bundle < share.y; bundle++) {
        const ulong line = bundle % bundles * 8, start = bundle / bundles * length * stride + 2 * line;
        const int count = min(lines - line, (ulong)8);
        for (int n = 0; n < length; n++) {
            const Terms loaded = load_terms(terms + start + n * stride, count);
            one[n] = ways == BACK ? swapped(loaded) : loaded;
        }
        global Terms *result = transform(one, other, roots, length);
        if (ways == (THERE | BACK)) {
            for (int k = 0; k < length; k++) {
                const Terms by = load_terms(gain + start + k * stride, count);
                result[k] = swapped(turned(result[k], by.lo * factors.x, by.hi * factors.y));
            }
            result = transform(result, result == one ? other : one, roots, length);
        }
        for (int k = 0; k < length; k++)
            store_terms(ways == THERE ? result[k] : swapped(result[k]), terms + start + k * stride, count);
    }
}
