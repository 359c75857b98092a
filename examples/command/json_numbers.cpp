// Optimised copies of the functions that saving and loading run for each number of a model. The
// linker takes them in place of those in the command's unoptimised files.

#include <evidence/io/detail/json/field.hpp>
#include <evidence/io/detail/json/text.hpp>

namespace evidence::detail::json {

template Json row_of(const View<double>&, Index, Index);
template Vector<double> Field::vector(Index, const Domain&) const;
template Matrix<double> Field::matrix(Index, Index, Shape) const;

[[gnu::used]] constexpr auto keep_parse_file = &parse_file;
[[gnu::used]] constexpr auto keep_print = &print;

}  // namespace evidence::detail::json
