// Quicker ways through a whole batch for the common kernels on text.
#pragma once

#include "functions/batch_loop.h"

namespace swathe {

bool batch_length(const LoopCall& call);
bool batch_position(const LoopCall& call);
bool batch_split_part(const LoopCall& call);
bool batch_substring(const LoopCall& call);
bool batch_reverse(const LoopCall& call);
bool batch_replace(const LoopCall& call);
bool batch_translate(const LoopCall& call);
bool batch_upper(const LoopCall& call);
bool batch_lower(const LoopCall& call);

}  // namespace swathe
