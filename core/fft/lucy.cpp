#include "fft/lucy.hpp"

namespace quell {
namespace {

/// Nesterov's schedule, after step 0, 1, ... Biggs and Andrews take it from the picture, which would set each tile of a
/// volume, and each frame of a film, its own pace.
float momentum_after(int step) {
    return static_cast<float>(step) / static_cast<float>(step + 3);
}

} // namespace

double plain_iterations(int iterations, bool accelerated) {
    return accelerated ? iterations * (iterations + 7.0) / 8 : iterations;
}

/// The plain iteration starts from a flat estimate, whose blur is flat too: the first ratio is the observed picture
/// itself. The accelerated one starts from that picture, and so need not first undo a second blur.
void richardson_lucy(Spectra &spectra, const cl::Buffer &canvas, const cl::Buffer &psf_spectrum, Size psf_size,
                     int iterations, std::span<const cl::Buffer> work) {
    const bool accelerated = work.size() == lucy_buffers(true);
    const cl::Buffer &observed = work[0];
    const auto most = static_cast<float>(4 * psf_size.samples());
    cl::Kernel divide = spectra.kernel("divide");
    cl::Kernel correct = spectra.kernel(accelerated ? "correct_and_go_on" : "correct");
    spectra.device().queue().enqueueCopyBuffer(canvas, observed, 0, 0, spectra.bytes());
    if (accelerated)
        spectra.device().queue().enqueueCopyBuffer(canvas, work[1], 0, 0, spectra.bytes());
    set_arguments(divide, 0, canvas, observed, spectra.vectors(), most);
    for (int step = 0; step < iterations; step++) {
        if (step > 0 || accelerated) {
            spectra.filter(canvas, psf_spectrum, false);
            spectra.launch_vectors(divide);
        }
        spectra.filter(canvas, psf_spectrum, true);
        const cl_uint next = set_arguments(correct, 0, canvas, work[1], spectra.vectors(), most, cl_int{step == 0});
        if (accelerated)
            set_arguments(correct, next, work[2], step + 1 < iterations ? momentum_after(step) : 0.0F);
        spectra.launch_vectors(correct);
    }
}

} // namespace quell
