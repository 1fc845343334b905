#include "frame/stream.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace quell {
namespace {

int held_frames(const Needs &needs) {
    return needs.before + 1 + needs.after;
}

int source_slots(const Needs &needs, const Layout &layout) {
    return layout.in_images() && needs.reads_images && held_frames(needs) == 1 ? 0 : held_frames(needs);
}

} // namespace

Stream::Input::Input(Device &device, const Layout &layout, int slots, const char *purpose)
    : frames(device, layout, slots, purpose),
      transfer((layout.in_images() ? make_image_transfer : make_host_transfer)(device, frames.layout())) {}

void Stream::Input::add(const quell_frame &frame, int64_t index) {
    if (frames.in_images())
        frames.show_images(frame);
    else
        transfer->upload(frame, frames.buffer(), frames.offset(index));
}

Stream::Stream(const Device &device, const StreamSpec &spec, std::unique_ptr<Method> method)
    : device_(device.for_filter()), needs_(method->needs()),
      source_(device_, spec.layout, source_slots(needs_, spec.layout), "the input frames"),
      target_(device_, spec.layout, 1, "the output frame"), method_(std::move(method)) {
    if (spec.second)
        second_.emplace(device_, *spec.second, held_frames(needs_), "the second input's frames");
    method_->prepare(device_, {source_.frames, second_ ? &second_->frames : nullptr, target_});
    device_.log()(QUELL_LOG_DEBUG, "Device memory: ", device_.allocated_bytes(), " bytes");
}

Stream::~Stream() {
    clFinish(device_.queue()());
}

/// After a failure halfway, nothing may still touch the caller's memory, and the held frames cannot be trusted.
template <typename Work>
void Stream::on_device(const Work &work) {
    if (failed_)
        throw Error(QUELL_ERROR_DEVICE, "The filter stopped at an earlier error");
    try {
        work();
    } catch (...) {
        failed_ = true;
        clFinish(device_.queue()());
        throw;
    }
}

void Stream::push(const quell_frame &frame, const quell_frame *second, bool bypass) {
    require(!ended_, "A frame was pushed after the end of the stream");
    require(!ready() || failed_, "A frame is ready: pull it before pushing another");
    require((second != nullptr) == second_.has_value(),
            second ? "The filter was created without a second input" : "The frame of the second input is missing");
    source_.transfer->check(frame);
    if (second)
        second_->transfer->check(*second);
    on_device([&] {
        source_.add(frame, pushed_);
        if (second)
            second_->add(*second, pushed_);
        method_->accept(pushed_);
        bypassed_.push_back(bypass);
        pushed_++;
    });
}

bool Stream::ready() const {
    return pushed_ - pulled_ > (ended_ ? 0 : needs_.after);
}

void Stream::pull(const quell_frame &output) {
    source_.transfer->check(output);
    on_device([&] {
        const Moment moment = {.frame = pulled_,
                               .before = static_cast<int>(std::min<int64_t>(pulled_, needs_.before)),
                               .after = static_cast<int>(pushed_ - 1 - pulled_)};
        const unsigned planned = method_->plan(moment);
        const unsigned filtered = bypassed_.front() ? 0 : planned;
        if (!target_.layout().is_filled_by(filtered))
            copy_to_target(moment.frame);
        if (filtered)
            method_->run(moment);
        measurements_.clear();
        method_->conclude(moment, measurements_);
        source_.transfer->download(target_.buffer(), output);
        bypassed_.pop_front();
        pulled_++;
    });
}

void Stream::copy_to_target(int64_t frame) {
    const Frames &source = source_.frames;
    if (source.in_images())
        source_.transfer->upload(source.images(), target_.buffer(), 0);
    else
        device_.queue().enqueueCopyBuffer(source.buffer(), target_.buffer(), source.offset(frame), 0,
                                          source.layout().bytes());
}

} // namespace quell
