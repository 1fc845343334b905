// The host's side of nlm/common.cl.
#pragma once

#include "nlm/search.hpp"

namespace quell {

Defines search_defines(const Storage &storage, const SearchShape &shape);

SearchArguments search_arguments(const Storage &storage, const SearchPlan &plan, const Position &position,
                                 const Strengths &strengths);

} // namespace quell
