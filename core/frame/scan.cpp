#include "frame/scan.hpp"

namespace quell {

Scan::Scan(const StreamSpec &spec, const MakeMethod &make, bool by_fields) {
    for (int field = 0; field < (by_fields ? 2 : 1); field++) {
        StreamSpec own = spec;
        own.is_second_field = field == 1;
        if (by_fields)
            own.layout = spec.layout.field(field);
        if (by_fields && spec.second && spec.second_role == Second::guide)
            own.second = spec.second->field(field);
        parts_.emplace_back().method = make(own);
    }
}

void Scan::prepare(Device &device, const Storage &storage) {
    if (parts_.size() == 1)
        return parts_[0].method->prepare(device, storage);
    for (int field = 0; Part & part : parts_) {
        const Frames *second = storage.second;
        if (second && storage.second_role == Second::guide)
            second = &part.second.emplace(device, *second, field);
        part.method->prepare(device, {part.source.emplace(device, storage.source, field), second,
                                      part.target.emplace(device, storage.target, field), storage.second_role});
        field++;
    }
}

void Scan::update(const std::function<void(Method &)> &change) {
    for (Part &part : parts_)
        change(*part.method);
}

void Scan::accept(int64_t frame) {
    for (Part &part : parts_)
        part.method->accept(frame);
}

unsigned Scan::plan(const Position &position) {
    unsigned in_all = ~0U;
    for (Part &part : parts_)
        in_all &= part.method->plan(position);
    return in_all;
}

void Scan::run(const Position &position) {
    for (Part &part : parts_)
        part.method->run(position);
}

void Scan::conclude(const Position &position, Measurements &measurements) {
    Measurements others;
    for (Part &part : parts_)
        part.method->conclude(position, &part == &parts_.front() ? measurements : others);
}

void Scan::report(int64_t frame, Measurements &measurements) {
    Measurements others;
    for (Part &part : parts_)
        part.method->report(frame, &part == &parts_.front() ? measurements : others);
}

} // namespace quell
