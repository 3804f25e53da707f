### The problem and the algorithm

| Source | Claim | Where | Finding |
|---|---|---|---|
| Equations 1, 2 and 4 (main text) | A sparse linear model with a hidden shift, fitted by an MIQP | [Chapter 1](../regression/01_model.ipynb#estimating-both-at-once) | **Reproduced.** `solve_miqp` agrees with enumeration. |
| Lemma 9, equations 20 and 21 | The MIQP is NP-hard | [Chapter 2](../regression/02_hardness.ipynb#the-proof-in-the-paper) | **Corrected.** The claim holds. The proof takes a projection to be any matrix; we reduce from PARTITION. |
| Proof of Lemma 9 | A positive $\lambda$ is at least as hard | {ref}`Exercise 2.2 <ex-2-2>` | **Reproduced**, by rescaling $X$. |
| Equations 5 and 6 (main text), 52 and 59 | Lifting the labels gives a continuous relaxation | [Chapter 3](../regression/03_relaxation.ipynb#lifting-the-labels) | **Reproduced.** It has the MIQP's optimal value, so it is NP-hard too. |
| Lemma 13, equations 57 to 64 | The relaxation is not convex | [Chapter 3](../regression/03_relaxation.ipynb#the-relaxation-is-not-convex) | **Corrected.** The claim holds. The calculation drops factors of $\gamma$ and $\beta$. |
| Lemma 1 | The objective is invex | [Chapter 3](../regression/03_relaxation.ipynb#invexity) | **Reproduced**, with $M + I$ for the $M'$ that the supplement leaves undefined. |
| Appendix O.1 | By invexity, any stationary point is optimal | [Chapter 3](../regression/03_relaxation.ipynb#why-invexity-does-not-save-us) | **Corrected.** The constraints are not invex for the same kernel, and a KKT point can be a trap. |
| Algorithm 1 | Alternate a lasso and an SDP | [Chapter 3](../regression/03_relaxation.ipynb#the-algorithm) | **Reproduced.** The SDP's solution is the sign of the residuals. |
| Algorithm 2 | The same steps in general notation; a limit is a KKT point | {ref}`Exercise 3.2 <ex-3-2>` | **Reproduced.** |
| Proposition 1 | A limit of the alternation is the optimum | [Chapter 3](../regression/03_relaxation.ipynb#the-trap) | **Corrected.** Three rows give a counterexample. Traps are rare when rows are plentiful. |

### Recovery theory

Here $\lambda_{\text{printed}}$ is the supplement's $128\rho k\sqrt{\log d}/(\alpha n)$, and $\lambda_{\text{proof}}$ is $\sqrt{n}$ times that.
Our copy of the text omits the $n$ in Lemma 12, Corollary 1 and one statement of Lemma 11; we read the same penalty throughout.

| Source | Claim | Where | Finding |
|---|---|---|---|
| Assumptions 1 and 2 (main text) | The relevant features are independent enough, and the others do not imitate them | [Chapter 4](../regression/04_recovery_theory.ipynb#two-assumptions-about-the-features) | **Cited**, in the form that the proofs use. `check_assumptions` measures both. |
| Equations 8 and 13 (main text) | A primal-dual witness satisfies the KKT conditions | [Chapter 4](../regression/04_recovery_theory.ipynb#from-two-checks-to-a-witness) | **Reproduced** in our reconstruction. It needs a positive margin in every row. |
| Lemma 2 | Assumption 1 holds in a sample of order $s + \log d$ | [Chapter 4](../regression/04_recovery_theory.ipynb#the-features-conditions-1-and-2) | **Reproduced** for Gaussian features, with an explicit constant. |
| Lemma 10 | Three tail bounds for the sample moments and their inverse | [Chapter 4](../regression/04_recovery_theory.ipynb#the-features-conditions-1-and-2) | **Reproduced** by simulation. The rate in $n$ is right and the constants are cautious. |
| Lemma 3 | Assumption 2 holds in a sample of order $s^3 \log d$ | [Chapter 4](../regression/04_recovery_theory.ipynb#the-features-conditions-1-and-2) | **Reproduced.** For $s = 10$ and $d = 100$ our form of the bound asks for 31 million rows, and 2,000 suffice. |
| Equation 33 | Four terms add up to the sample's incoherence matrix | [Chapter 4](../regression/04_recovery_theory.ipynb#the-features-conditions-1-and-2) | **Corrected.** Its $T_1$ needs the population's $H_{S^cS}$, as equation 34 has it. |
| Equations 24, 27, 46 and 50 | Concentration inequalities from the literature | [Chapter 4](../regression/04_recovery_theory.ipynb#how-many-rows-make-a-sample-well-behaved) | **Cited.** We plot their consequences. |
| Lemma 11 | The noise is small beside the penalty | [Chapter 4](../regression/04_recovery_theory.ipynb#two-readings-of-the-penalty) | **Corrected.** It holds for $\lambda_{\text{proof}}$. For $\lambda_{\text{printed}}$ it fails in every run from 600 rows on. |
| Lemma 12 | So is its Euclidean norm on the support | [Chapter 4](../regression/04_recovery_theory.ipynb#the-noise-conditions-3-to-5) | **Corrected.** The tail bound holds, and gives the claim for $\lambda_{\text{proof}}$. |
| Lemma 4 | The witness is stationary in $w$ | [Chapter 4](../regression/04_recovery_theory.ipynb#the-recovery-theorem) | **Corrected.** It holds for $\lambda_{\text{proof}}$. For $\lambda_{\text{printed}}$ false features enter by 50,000 rows. |
| Lemma 8 | The coefficients' error is at most $2\lambda\sqrt{s}/C_{\min}$ | [Chapter 4](../regression/04_recovery_theory.ipynb#the-recovery-theorem) | **Corrected.** It rests on Lemma 12, so we prove it for $\lambda_{\text{proof}}$. |
| Corollary 1, part 1 | Every label is recovered | [Chapter 4](../regression/04_recovery_theory.ipynb#the-recovery-theorem) | **Corrected.** The true labels are a local minimum, provided that $\gamma$ exceeds each row's noise and fitting error. |
| Corollary 1, part 2 | The support is recovered | [Chapter 4](../regression/04_recovery_theory.ipynb#the-recovery-theorem) | **Corrected.** It needs the condition of part 3, since a large $\lambda$ removes true features. |
| Corollary 1, part 3 | Large enough coefficients keep their signs | [Chapter 4](../regression/04_recovery_theory.ipynb#the-recovery-theorem) | **Reproduced** for the witness. |
| Theorem 1 (main text), as Appendices K and M use it | The witness is the unique solution | [Chapter 4](../regression/04_recovery_theory.ipynb#what-a-witness-does-not-prove), [Chapter 5](../regression/05_recovery_experiments.ipynb#why-does-a-run-fail) | **Corrected** to a local minimum. In small samples a wrong answer can beat a valid witness. We neither prove nor refute global optimality in large ones. |
| Lemmas 5 to 7 and Figure 1 (main text) | The supplement does not state them | | Not examined. |

### Simulations

We compare with the supplement's captions and descriptions of its figures, not with their plotted points.

| Source | Claim | Where | Finding |
|---|---|---|---|
| Appendix M | The generator: $s = 10$, $\gamma = 2$, coefficients of at least 0.75, noise $0.15/\sqrt{\log n}$, 30 runs; scored by Jaccard index and exact recovery | [Chapter 5](../regression/05_recovery_experiments.ipynb#one-run) | **Reproduced.** |
| Appendix M | The experiments use $\lambda_{\text{printed}}$ | [Chapter 5](../regression/05_recovery_experiments.ipynb#how-much-does-the-penalty-matter) | **Reproduced**, with $\rho = \alpha = 1$. At these sizes the algorithm keeps no feature under $\lambda_{\text{proof}}$. |
| Figure 2a and 2c (main text) | Support and labels are recovered as $n$ grows, for $d$ = 100, 200 and 500 | [Chapter 5](../regression/05_recovery_experiments.ipynb#the-phase-transition) | **Reproduced.** Half the runs recover every label at 122, 136 and 150 rows. |
| Figure 2b and 2d (main text) | The curves line up against $\beta$ | [Chapter 5](../regression/05_recovery_experiments.ipynb#the-phase-transition) | **Reproduced.** The Jaccard curves part somewhat below the transition. |
| Appendix M | A few runs recover the labels with $n < 20$ | [Chapter 5](../regression/05_recovery_experiments.ipynb#success-with-almost-no-data) | **Reproduced.** Guessing the sign of $y$ does as well. |
| Figure 3a, Appendix J | The support survives a 25% error in $\gamma$ | [Chapter 5](../regression/05_recovery_experiments.ipynb#a-wrong-guess-at-the-bias) | **Corrected.** At our $n = 500$ and $d = 100$ it needs a penalty above $\lambda_{\text{printed}}$. The supplement does not give its settings. |
| Figure 3b, Appendix J | So do the labels | [Chapter 5](../regression/05_recovery_experiments.ipynb#a-wrong-guess-at-the-bias) | **Reproduced**, for much larger errors too. |
| Figure 4, Appendix L | Both assumptions hold in finite samples, the first sooner | [Chapter 4](../regression/04_recovery_theory.ipynb#two-assumptions-about-the-features) | **Reproduced.** The second needs about 200 to 300 rows. |

### Real data

| Source | Claim | Where | Finding |
|---|---|---|---|
| Appendix O.1 | Crime: 1,994 rows, and 100 of 122 predictors | [Chapter 7](../regression/07_case_studies.ipynb#two-data-sets-and-a-recipe) | **Reproduced** if one missing value is filled in; 99 predictors are complete. |
| Appendix O.2 | Grades: 649 rows, and 39 predictors coded from 33 columns | [Chapter 7](../regression/07_case_studies.ipynb#two-data-sets-and-a-recipe) | **Reproduced.** |
| Appendices O.1 and O.2 | The penalty is $\lambda = 0.15$ | [Chapter 7](../regression/07_case_studies.ipynb#two-data-sets-and-a-recipe) | **Corrected.** The results appear at $\lambda = 0.3$, which is scikit-learn's `alpha=0.15`. |
| Appendices O.1 and O.2 | Take $\gamma$ to be half the range of $y$ | [Chapter 7](../regression/07_case_studies.ipynb#what-the-error-figure-measures) | **Reproduced** as a recipe. It is far too large to fit either data set. |
| Appendix O.1 | The predictors are PctHousNoPhone, PctNotHSGrad, PctLess9thGrade and RentLowQ | [Chapter 7](../regression/07_case_studies.ipynb#two-data-sets-and-a-recipe) | **Reproduced.** |
| Appendix O.1 | Groups of 816 and 1,178 | [Chapter 7](../regression/07_case_studies.ipynb#two-data-sets-and-a-recipe) | **Reproduced.** |
| Appendix O.1 | Their mean crime rates are 0.8002 and −0.5543 | [Chapter 7](../regression/07_case_studies.ipynb#two-data-sets-and-a-recipe) | **Reproduced** nearly: 0.8176 and −0.5663. |
| Appendix O.1 | The mean squared error is 0.0265 | [Chapter 7](../regression/07_case_studies.ipynb#what-the-error-figure-measures) | **Corrected.** It is 1.457. The errors' norm, divided by $n$, is 0.0270. |
| Figure 5 | Two groups show in a plot of two predictors | [Chapter 7](../regression/07_case_studies.ipynb#two-data-sets-and-a-recipe) | **Corrected.** The recipe splits any data in two, so the plot is no evidence that groups exist. |
| Appendix O.2 | The predictors are school, failures and higher | [Chapter 7](../regression/07_case_studies.ipynb#two-data-sets-and-a-recipe) | **Reproduced.** |
| Appendix O.2 | Groups of 420 and 229, with mean grades 0.2305 and −0.4227 | [Chapter 7](../regression/07_case_studies.ipynb#two-data-sets-and-a-recipe) | **Reproduced.** |
| Appendix O.2 | The mean squared error is 0.0494 | [Chapter 7](../regression/07_case_studies.ipynb#what-the-error-figure-measures) | **Corrected.** It is 1.583. The errors' norm, divided by $n$, is 0.0494. |
| Appendices O.1 and O.2 | Twelve other methods have errors of 0.020 to 0.041 on crime, and 3.59 to 5.62 on grades | This table only | **Cited.** We did not run them. |
| Appendices O.1 and O.2 | Only two of those beat the method on crime, at a cost in fairness, and none on grades | [Chapter 7](../regression/07_case_studies.ipynb#what-the-error-figure-measures), for the errors | **Corrected.** The method's figures match the errors' norm divided by $n$ and not their mean square, so the ranking does not follow. |
| Appendix O.3 | The groups are found even allowing for red-lining | [Chapter 6](../regression/06_beyond_alternation.ipynb), [Chapter 7](../regression/07_case_studies.ipynb#what-a-recovered-group-shows) | **Corrected.** Algorithm 1 always returns labels, and has no model of how they depend on the features. |
