#pragma once

#include "nlm/search.hpp"

namespace quell {

/// The four-shift integral image, whose cost does not depend on the patch. Its source must be in a buffer.
std::unique_ptr<Search> make_integral_search(Device &device, const Storage &storage, const SearchPlan &plan);

} // namespace quell
