"""The benchmark's arithmetic and its verdicts on bits, on made-up runs."""

import unittest

from bench.compare import Ratio, Result, average_leads, summarise
from bench.limits import Limit, Limits
from bench.runner import Sample


def result_of(times, outputs=None):
    result = Result("program")
    samples = {
        peer: [Sample((outputs or {}).get((peer, n), "bits"), s, 0, 0, 0) for n, s in enumerate(ss)]
        for peer, ss in times.items()
    }
    summarise(result, samples, "bits")
    return result


class Ratios(unittest.TestCase):
    def test_leads_are_over_the_fastest_peer_of_each_role(self):
        result = result_of(
            {
                "clang": [8, 9],
                "polly": [7, 6],
                "clang-omp": [5, 5],
                "gcc-omp": [4, 6],
                "compass": [4, 2],
            }
        )
        self.assertEqual(result.peers["compass"].speedup, Ratio(4, 2, 4.5))
        leads = {role: (lead.over, lead.ratio.best) for role, lead in result.leads.items()}
        self.assertEqual(leads, {"twin": ("gcc-omp", 2), "automatic": ("polly", 3)})

    def test_averages(self):
        results = [result_of({"clang": [time], "compass": [1]}) for time in (1, 2, 32)]
        mean = average_leads(results)["automatic"]
        self.assertAlmostEqual(mean.geometric_mean, 4)
        self.assertEqual(mean.median, 2)

    def test_other_bits_in_any_run_fail_compass_but_only_mark_a_rival(self):
        times = {"clang": [1, 1], "gcc": [1, 1], "compass": [1, 1]}
        rival = result_of(times, {("gcc", 0): "other"})
        self.assertEqual((rival.peers["gcc"].same_bits, rival.failures), (False, []))
        ours = result_of(times, {("compass", 1): "other"})
        self.assertEqual(ours.failures, ["compass: the bits differ from plain clang's"])

    def test_the_limit_is_the_slower_bound(self):
        limits = Limits(bytes_per_second=10, flops_per_second=100)
        self.assertEqual(limits.of(20, 100), Limit(2, "memory"))
        self.assertEqual(limits.of(20, 300), Limit(3, "arithmetic"))


unittest.main()
