#pragma once

#include "motion/ring.hpp"

namespace quell {

/// Follows a recording whose frames are too dim for motion by blocks: its drift, its heave patch by patch, and its
/// cuts.
///
/// Frames come in numbered groups. Each is registered to its group's template, the plain mean of the last frames of the
/// group before. That depends on no earlier measurement, so no frame has an effect for ever.
class Registration {
public:
    /// The frames that a template is a mean of. More would be blurred by the motion itself.
    static constexpr int template_frames = 4;

    /// How many of the latest frames keep their field and their mark, and how many groups their link.
    struct Memory {
        int fields, marks, links;
    };

    /// `arrival` holds one frame at a time, and must outlive this.
    Registration(Device &device, const FrameRing &arrival, Memory memory);

    /// Enqueues the registering of the frame that has arrived. One that `is_late` is among the last of its group, but
    /// not the first of those.
    void add(int64_t frame, int64_t group, bool is_late);

    /// The patches across and down. A field has a float2 for each.
    [[nodiscard]] cl_int2 patches() const { return patches_; }
    [[nodiscard]] size_t field_size() const { return static_cast<size_t>(patches_.s[0]) * patches_.s[1]; }
    /// For each frame, the field d with frame(p) = template(p + d(p)).
    [[nodiscard]] const cl::Buffer &fields() const { return fields_; }
    [[nodiscard]] cl_ulong field_start(int64_t frame) const { return frame % memory_.fields * field_size(); }
    /// For each group, by its number modulo Memory::links: the field that leads from the next template to its own.
    [[nodiscard]] const cl::Buffer &links() const { return links_; }
    /// A float: the squared shift that the noise of the latest frame may give.
    [[nodiscard]] const cl::Buffer &doubt() const { return doubt_; }
    /// An int2 for each frame: a number that rises at each cut, and whether the frame heaves.
    [[nodiscard]] const cl::Buffer &marks() const { return marks_; }
    [[nodiscard]] int mark_slot(int64_t frame) const { return static_cast<int>(frame % memory_.marks); }

private:
    void find_drift(cl_long template_start, int64_t frame, bool opens);
    void add_to_template(int64_t group, float share);

    const FrameRing &arrival_;
    Memory memory_;
    cl_int2 patches_;
    size_t pyramid_start_, template_size_;
    int64_t last_frame_ = 0, last_group_ = -2;
    int template_count_ = 0;
    cl::Buffer templates_, levels_, search_, drift_, doubt_, comparisons_, heaves_, fields_, links_, marks_;
    cl::Kernel begin_drift_, compare_drift_, move_drift_, compare_patches_, measure_heave_, move_patches_,
        add_to_template_;
};

} // namespace quell
