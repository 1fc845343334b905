#include "nlm/integral.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>

#include "base/arithmetic.hpp"
#include "kernels.hpp"
#include "nlm/arguments.hpp"

namespace quell {
namespace {

constexpr int lanes = 4;
constexpr int run_length = 4;
/// Small planes get several tables in a launch, up to about this many entries.
constexpr size_t entries_per_launch = size_t{1} << 22;
constexpr size_t max_tables = 256;
/// The work for each entry of a table and each shift, in Pacer's units.
constexpr double steps_for_entry = 10;
/// The largest term of a 64-bit table, so that a patch of 201x201 fits.
constexpr float wide_term = 0x1p47F;

struct alignas(cl_int2) Int2 {
    cl_int x, y;
};

/// Mirrors Batch in nlm/integral.cl.
struct Batch {
    cl_int job, slot;
    cl_int first, end;
    Int2 radius, size;
    cl_int mutual;
    cl_float scale, gain, most, unit;
};
static_assert(sizeof(Batch) == 56);

size_t area(Int2 size) {
    return static_cast<size_t>(size.x) * size.y;
}

int count_shifts(const Batch &batch) {
    return (2 * batch.radius.x + 1) * (2 * batch.radius.y + 1);
}

int tables_per_launch(const Batch &batch) {
    const size_t needed = divide_up(count_shifts(batch), lanes);
    return static_cast<int>(std::clamp<size_t>(entries_per_launch / area(batch.size), 1, std::min(max_tables, needed)));
}

class IntegralSearch final : public Search {
public:
    IntegralSearch(Device &device, const Storage &storage, SearchPlan plan)
        : device_(device), storage_(storage), plan_(std::move(plan)), jobs_(device.table(plan_.jobs)),
          wide_(!plan_.shape.gauss && !squares_fit_32_bits()), row_items_(device.traits().gpu ? 256 : 1),
          column_items_(device.traits().gpu ? 8 : 64), segments_(device.traits().gpu ? 32 : 1) {
        allocate(device);
        Defines defines = search_defines(storage, plan_.shape);
        defines.set("WIDE", wide_)
            .set("ROW_ITEMS", row_items_)
            .set("COLUMN_ITEMS", column_items_)
            .set("SEGMENTS", segments_)
            .set("RUN", run_length);
        const cl::Program program = device.build(
            {kernels::frame::samples, kernels::frame::layers, kernels::nlm::common, kernels::nlm::integral}, defines);
        start_tables_ = cl::Kernel(program, plan_.shape.gauss ? "square_differences" : "scan_rows");
        finish_tables_ = cl::Kernel(program, plan_.shape.gauss ? "smooth" : "scan_columns");
        add_weights_ = cl::Kernel(program, "add_weights");
        write_means_ = cl::Kernel(program, "write_means");
    }

    void run(const Position &position, const Strengths &strengths) override {
        const SearchArguments arguments = search_arguments(storage_, plan_, position, strengths);
        set_search(start_tables_, 2, storage_, jobs_, arguments);
        set_search(add_weights_, 3, storage_, jobs_, arguments);
        set_search(write_means_, 2, storage_, jobs_, arguments);
        for (int job = 0; job < std::ssize(plan_.jobs); job++)
            if (arguments.scales.s[job] > 0)
                filter(job, position, arguments);
    }

private:
    /// Then 8-bit squared differences are summed as they are, exactly.
    [[nodiscard]] bool squares_fit_32_bits() const {
        const SearchShape &shape = plan_.shape;
        return measured_frames(storage_).layout().format().sample == QUELL_SAMPLE_U8 &&
               255.0 * 255 * shape.joint * shape.patch() * shape.patch() <= UINT32_MAX;
    }

    [[nodiscard]] const Plane &plane_of(int job) const {
        return storage_.source.layout().planes()[plan_.jobs[job].planes[0]];
    }

    [[nodiscard]] size_t totals_bytes(int job) const {
        return (1 + plan_.shape.joint) * sizeof(float) * plane_of(job).width * plane_of(job).height;
    }

    [[nodiscard]] Batch describe(int job) const {
        const SearchShape &shape = plan_.shape;
        const Plane &plane = plane_of(job);
        const auto radius = [&](int size) {
            return shape.border == QUELL_BORDER_SKIP ? std::min(shape.window_radius, size - 1) : shape.window_radius;
        };
        Batch batch{};
        batch.job = job;
        batch.radius = {radius(plane.width), radius(plane.height)};
        batch.size = {plane.width + shape.patch(), plane.height + shape.patch()};
        return batch;
    }

    void allocate(Device &device) {
        size_t entries = 0;
        size_t totals = 0;
        for (int job = 0; job < std::ssize(plan_.jobs); job++) {
            const Batch batch = describe(job);
            require_affordable(static_cast<double>(area(batch.size)) * count_shifts(batch) *
                                   (1 + plan_.shape.neighbours),
                               "Lower r or rc");
            entries = std::max(entries, area(batch.size) * tables_per_launch(batch));
            totals = std::max(totals, totals_bytes(job));
        }
        const size_t bytes = entries * (wide_ ? sizeof(cl_ulong4) : sizeof(cl_uint4));
        tables_ = device.allocate(bytes, "the integral images");
        if (plan_.shape.gauss)
            smoothed_rows_ = device.allocate(bytes, "the smoothed differences");
        totals_ = device.allocate(totals, "the sums of weights");
    }

    void set_units(Batch &batch, const SearchArguments &arguments) const {
        const float scale = arguments.scales.s[batch.job];
        if (wide_) {
            // One term of this size zeroes the weight, so larger ones need not be told apart.
            const float decisive = 2 * (arguments.limits.s[batch.job] + arguments.allowances.s[batch.job] + 1);
            batch.scale = scale;
            batch.gain = wide_term / decisive;
            batch.most = wide_term;
            batch.unit = decisive / wide_term;
        } else {
            batch.scale = plan_.shape.gauss ? scale : 1;
            batch.gain = 1;
            batch.most = FLT_MAX;
            batch.unit = plan_.shape.gauss ? 1 : scale * scale;
        }
    }

    void filter(int job, const Position &position, const SearchArguments &arguments) {
        const cl::NDRange samples(plane_of(job).width, plane_of(job).height);
        const bool skips = plan_.shape.border == QUELL_BORDER_SKIP;
        Batch batch = describe(job);
        set_units(batch, arguments);
        const int shifts = count_shifts(batch);
        const int shifts_per_launch = lanes * tables_per_launch(batch);

        device_.queue().enqueueFillBuffer(totals_, 0.0F, 0, totals_bytes(job));
        for (int64_t frame = position.frame - position.before; frame <= position.frame + position.after; frame++) {
            batch.slot = storage_.source.slot(frame);
            // With other borders, the opposite shift would need a table that reaches past the plane.
            batch.mutual = skips && frame == position.frame;
            for (batch.first = batch.mutual ? shifts / 2 + 1 : 0; batch.first < shifts; batch.first = batch.end) {
                batch.end = std::min(batch.first + shifts_per_launch, shifts);
                fill_tables(batch);
                set_arguments(add_weights_, 0, tables_, batch, totals_);
                device_.launch(add_weights_, samples, {32, 4});
                device_.pacer().count(device_.queue(), steps_for_entry * static_cast<double>(area(batch.size)) *
                                                           (batch.end - batch.first));
            }
        }
        batch.mutual = skips;
        set_arguments(write_means_, 0, totals_, batch);
        device_.launch(write_means_, samples, {32, 4});
    }

    void fill_tables(const Batch &batch) {
        const size_t tables = divide_up(batch.end - batch.first, lanes);
        const size_t width = batch.size.x;
        const size_t height = batch.size.y;
        set_arguments(start_tables_, 0, tables_, batch);
        if (plan_.shape.gauss) {
            const size_t patch = plan_.shape.patch();
            device_.launch(start_tables_, {width, height, tables}, {64, 1, 1});
            set_arguments(finish_tables_, 0, tables_, batch, smoothed_rows_, 0);
            device_.launch(finish_tables_, {width - patch, height, tables}, {64, 1, 1});
            set_arguments(finish_tables_, 0, smoothed_rows_, batch, tables_, 1);
            device_.launch(finish_tables_, {width - patch, height - patch, tables}, {64, 1, 1});
        } else {
            const size_t items = std::min<size_t>(std::bit_ceil(divide_up<size_t>(width, run_length)), row_items_);
            device_.launch(start_tables_, {items, height, tables}, {items, 1, 1});
            set_arguments(finish_tables_, 0, tables_, batch);
            device_.launch(finish_tables_, cl::NDRange(width, segments_, tables),
                           cl::NDRange(column_items_, segments_, 1));
        }
    }

    const Device &device_;
    Storage storage_;
    SearchPlan plan_;
    cl::Buffer jobs_, tables_, smoothed_rows_, totals_;
    bool wide_;
    int row_items_, column_items_, segments_;
    cl::Kernel start_tables_, finish_tables_, add_weights_, write_means_;
};

} // namespace

std::unique_ptr<Search> make_integral_search(Device &device, const Storage &storage, const SearchPlan &plan) {
    return std::make_unique<IntegralSearch>(device, storage, plan);
}

} // namespace quell
