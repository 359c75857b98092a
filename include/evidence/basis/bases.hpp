#pragma once

#include <evidence/basis/any_basis.hpp>
#include <evidence/basis/bspline.hpp>
#include <evidence/basis/concatenated.hpp>
#include <evidence/basis/constant.hpp>
#include <evidence/basis/fourier.hpp>
#include <evidence/basis/function.hpp>
#include <evidence/basis/gaussian.hpp>
#include <evidence/basis/legendre.hpp>
#include <evidence/basis/linear.hpp>
#include <evidence/basis/polynomial.hpp>
#include <evidence/basis/range.hpp>
#include <evidence/basis/selected.hpp>
#include <evidence/basis/sigmoid.hpp>

namespace evidence {

// These compile the code that evaluates each basis.
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(BSplineBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(ConcatenatedBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(ConstantBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(FourierBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(FunctionBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(GaussianBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(LegendreBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(LinearBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(PolynomialBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(SelectedBasis<double>));
EVIDENCE_ENTRY_POINT(AnyBasis<double>::AnyBasis(SigmoidBasis<double>));

}  // namespace evidence
