"""Phases 2 and 3: give each cluster a parent, and let it take their place (Sections 3.1.2, 3.1.3).

On exact answers about a nested structure, "has the same parent as" is an equivalence, and at most
one latent passes for a cluster's parent. Tests on data can contradict each other. So each choice
here goes to the least surprising candidate, and what conflicts with it waits for the next round.
"""

from dataclasses import dataclass, field, replace

from lahme_ref.algorithms.lahme.clusters import lemma_1
from lahme_ref.algorithms.lahme.evidence import Evidence
from lahme_ref.algorithms.lahme.merging import Cluster, corollary_1, proposition_2, rule_name
from lahme_ref.algorithms.lahme.variables import Variable, Variables, names, without
from lahme_ref.algorithms.run import Run
from oracle.questions import Verdict

Families = dict[str, tuple[Variables, ...]]
"""For each latent, old or new, the branches of children that it gains in this round."""


@dataclass
class Siblings:
    """Merged clusters. The `first` speaks for them all."""

    first: Cluster
    branches: list[Variables] = field(default_factory=list)
    evidence: list[Verdict] = field(default_factory=list)

    @property
    def members(self) -> Variables:
        return tuple(member for branch in self.branches for member in branch)

    def add(self, cluster: Cluster, evidence: Evidence) -> "Siblings":
        new = without(cluster.members, *self.members)
        self.branches += [(member,) for member in new] if cluster.pure else [new]
        self.evidence += evidence.verdicts
        return self


def determine_latent_variables(run: Run, active: Variables, found: list[Variables]) -> Families:
    """Algorithm 3: merge the clusters, then find or introduce the parent of each group."""
    groups = merge_clusters(run, active, [classify(run, active, members) for members in found])
    families = attach_to_known_latents(run, active, groups)
    attached = {member for branches in families.values() for b in branches for member in b}
    for group in groups:
        if len(group.members) > 1 and attached.isdisjoint(group.members):
            latent = run.new_latent()
            families[latent] = tuple(group.branches)
            run.decide(
                "new latent",
                names(group.members),
                evidence=dict.fromkeys(group.evidence),
                active=names(active),
                add_latents=[latent],
                add_edges=[(latent, child) for child in names(group.members)],
            )
    return families


def classify(run: Run, active: Variables, members: Variables) -> Cluster:
    """A set that passed Proposition 1, without its own parent and marked pure or impure."""
    with run.step("Corollary 1"):
        if child := child_of_own_member(active, members):
            return Cluster((child,), pure=True)
    with run.step("Lemma 1"):
        pure, evidence = lemma_1(active, members)
    if not pure:
        run.decide("Lemma 1", names(members), evidence=evidence, active=names(active))
    return Cluster(members, pure)


def child_of_own_member(active: Variables, members: Variables) -> Variable | None:
    """The child, if the set is no cluster but a latent with one of its children."""
    # Repair (algorithm-3.md): such a pair passes Proposition 1 too.
    if len(members) > 2:
        return None
    fits = {
        child: corollary_1(active, parent, Cluster((child,), pure=True))
        for parent, child in (members, members[::-1])
        if parent.is_latent
    }
    return min(filter(fits.get, fits), key=lambda child: fits[child].surprise, default=None)


def merge_clusters(run: Run, active: Variables, clusters: list[Cluster]) -> list[Siblings]:
    """Line 2 of Algorithm 3. No variable ends up in two groups."""
    groups: list[Siblings] = []
    for cluster in clusters:
        met = [group for group in groups if not set(cluster.members).isdisjoint(group.members)]
        if met and not (len(met) == 1 and cluster.pure and met[0].first.pure):
            continue
        with run.step("Proposition 2"):
            fits = [(proposition_2(active, g.first, cluster), g) for g in met or groups]
            own = proposition_2(active, cluster, cluster) if cluster.pure else Evidence()
        if passed := [fit for fit in fits if fit[0]]:
            evidence, group = min(passed, key=lambda fit: fit[0].surprise)
            if without(cluster.members, *group.members):
                group.add(cluster, evidence)
                rule, merged = rule_name(group.first, cluster), names(group.members)
                run.decide(rule, merged, evidence=evidence.verdicts, active=names(active))
        elif not met:
            groups.append(Siblings(cluster).add(cluster, own))
    return groups


def attach_to_known_latents(
    run: Run, active: Variables, groups: list[Siblings], *, force: bool = False
) -> Families:
    """Lines 4 and 5 of Algorithm 3. `force` accepts a parent that a test on data rejected."""
    with run.step("Corollary 1"):
        fits = [
            (corollary_1(active, latent, group.first), latent, group)
            for group in groups
            for latent in without(active, *group.members)
            if latent.is_latent
        ]
    families: Families = {}
    placed: set[Variable] = set()
    for evidence, latent, group in sorted(fits, key=lambda fit: fit[0].surprise):
        acceptable = evidence or (force and not evidence.refuted)
        if acceptable and placed.isdisjoint([latent, *group.members]):
            placed.update(group.members)
            families[latent.name] = (*families.get(latent.name, ()), *group.branches)
            run.decide(
                "Corollary 1",
                names(group.members),
                evidence=evidence.verdicts,
                active=names(active),
                add_edges=[(latent.name, child) for child in names(group.members)],
                forced=not evidence,
            )
    return families


def attach_leftovers(run: Run, active: Variables) -> Families:
    """Where no cluster is left to find, try each variable alone as the child of a known latent."""
    # Repair (algorithm-3.md): the last two variables leave no Z for Proposition 1.
    alone = [Siblings(Cluster((variable,), pure=True), [(variable,)]) for variable in active]
    return attach_to_known_latents(run, active, alone, force=len(active) == 2)


def update_active_data(run: Run, active: Variables, families: Families) -> Variables:
    """Algorithm 4: the parents join the active set, and their children leave it."""
    # Repair (algorithm-4.md): a known latent's new children leave too, and a round that brings no
    # new latent does not end the search.
    current = {variable.name: variable for variable in active}
    for name, branches in families.items():
        taken = tuple(tuple(current.pop(child.name) for child in branch) for branch in branches)
        parent = current.get(name, Variable(name, run.oracle))
        current[name] = replace(parent, branches=parent.branches + taken)
    run.decide("Proposition 3", families, active=current)
    return tuple(current.values())
