// Any text gives either InvalidArgument or terms whose own formula reads back as the same terms.

#include <evidence/additive/formula.hpp>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace ev = evidence;
  const std::vector<ev::Input> inputs{{"x"}, {"a b"}, {"1"}, {"a`b"}, {""}, {"size"}, {"é"}};
  std::string formula;
  try {
    formula = ev::formula_of(ev::parse_terms(std::string(data, data + size), inputs), inputs);
  } catch (const ev::InvalidArgument&) {
    return 0;
  }
  if (ev::formula_of(ev::parse_terms(formula, inputs), inputs) != formula) std::abort();
  return 0;
}
