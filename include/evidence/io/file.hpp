#pragma once

#include <evidence/io/detail/file.hpp>

namespace evidence {

/// `replace_file(path, text)` writes a file as `save` does: a failure leaves the old one whole.
using detail::replace_file;

}  // namespace evidence
