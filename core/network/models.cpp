#include "network/models.hpp"

#include <algorithm>
#include <tuple>

namespace quell {

const Model &choose_model(quell_preset preset, Subject subject) {
    return *std::ranges::min_element(models, {}, [&](const Model &model) {
        return std::tuple(model.subject != subject, model.preset < preset, model.preset);
    });
}

} // namespace quell
