// The first two filters of profile search, for single segments and single alignments. src/hmm/reference.rs defines both.
#include "common.cuh"
#include "hmm_ungapped.cuh"
#include "hmm_viterbi.cuh"

KERNEL(hmm_ungapped_4, hmm::Ungapped, hmm::UNGAPPED_THREADS, 3) { hmm::ungapped<4>(p); }
KERNEL(hmm_ungapped_8, hmm::Ungapped, hmm::UNGAPPED_THREADS, 3) { hmm::ungapped<8>(p); }
KERNEL(hmm_ungapped_16, hmm::Ungapped, hmm::UNGAPPED_THREADS, 3) { hmm::ungapped<16>(p); }
KERNEL(hmm_viterbi, hmm::Viterbi, hmm::VITERBI_THREADS, 4) { hmm::viterbi(p); }
