#pragma once

#include <functional>

#include "fft/spectra.hpp"
#include "frame/extents.hpp"
#include "frame/method.hpp"

namespace quell {

/// What the frequency-domain filters are built on: it pads planes, plans their transforms, and crops the results.
class Engine {
public:
    /// Planes that share a size and a gain, with the buffers for them.
    struct Sheet {
        std::vector<int> planes;
        std::shared_ptr<Spectra> spectra;
        std::vector<cl::Buffer> buffers; ///< The canvas, the gain, and any that the filter asked for.
        double factor = 1;               ///< The gain is to be taken times this.

        [[nodiscard]] const cl::Buffer &canvas() const { return buffers[0]; }
        [[nodiscard]] const cl::Buffer &gain() const { return buffers[1]; }
    };

    /// How samples lie on the canvas.
    enum class Samples {
        linear,    ///< The mean goes through the gain.
        mean_kept, ///< It comes back whole.
        positive   ///< None is negative, and the brightest is from 1 to 2.
    };

    /// Planes for which `kind_of` differs get sheets of their own. The first two arguments must outlive this.
    Engine(Device &device, const StreamSpec &spec, const Storage &storage, Samples samples, int more_buffers,
           const std::function<int(int plane)> &kind_of);

    [[nodiscard]] std::vector<Sheet> &sheets() { return sheets_; }

    /// Takes a black level off the planes that count light, and puts it back on their results.
    void set_black(double level) { black_ = static_cast<float>(level); }

    /// Plans a sheet with at least this much padding on each side, or with a whole period of the extended plane.
    void pad(Sheet &sheet, Size margin);
    /// As pad(), up to the most padding that an endless response is given.
    void pad_within_reason(Sheet &sheet, Size margin);
    /// Calls `make_gain`, and pads and calls it again until the padding holds the response of the sheet's gain.
    void fit(Sheet &sheet, const std::function<void()> &make_gain);

    void extend(const Sheet &sheet, int plane, const cl::Buffer &canvas);
    void crop(const Sheet &sheet, int plane);
    /// Filters every plane with its sheet's gain.
    void filter(bool conjugate);

private:
    [[nodiscard]] Size size_of(const Sheet &sheet) const;
    [[nodiscard]] float black_of(int plane) const;
    [[nodiscard]] int period(int side) const;

    Device &device_;
    Storage storage_;
    quell_border border_;
    Samples samples_;
    int buffer_count_;
    float black_ = 0;
    std::optional<Extents> extents_;
    cl::Buffer one_;
    cl::Kernel extend_, crop_;
    std::vector<Sheet> sheets_;
    bool warned_ = false;
};

} // namespace quell
