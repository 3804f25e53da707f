"""Sparse regression when an unrecorded group label shifts the outcome."""

from fairopt.regression.estimator import FairSparseRegression
from fairopt.regression.evidence import Evidence
from fairopt.regression.paper.alternation import AlternationResult, alternate
from fairopt.regression.paper.assumptions import (
    Assumptions,
    check_assumptions,
    check_population_assumptions,
    printed_lambda,
    proof_lambda,
)
from fairopt.regression.paper.hardness import PartitionReduction, reduce_partition
from fairopt.regression.paper.miqp import MIQPResult, solve_miqp
from fairopt.regression.paper.relaxation import (
    InvexityCheck,
    NonconvexityWitness,
    check_invexity,
    lift,
    loss_matrix,
    nonconvexity_witness,
    relaxed_objective,
)
from fairopt.regression.paper.witness import KKTResiduals, Witness, primal_dual_witness
from fairopt.regression.summary import Summary

__all__ = [
    "AlternationResult",
    "Assumptions",
    "Evidence",
    "FairSparseRegression",
    "InvexityCheck",
    "KKTResiduals",
    "MIQPResult",
    "NonconvexityWitness",
    "PartitionReduction",
    "Summary",
    "Witness",
    "alternate",
    "check_assumptions",
    "check_invexity",
    "check_population_assumptions",
    "lift",
    "loss_matrix",
    "nonconvexity_witness",
    "primal_dual_witness",
    "printed_lambda",
    "proof_lambda",
    "reduce_partition",
    "relaxed_objective",
    "solve_miqp",
]
