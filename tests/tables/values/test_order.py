"""The order that a column gets when its kind is set to ordered."""

import random

import pytest

from dtengine.tables import read_table


@pytest.mark.parametrize(
    "order",
    [
        "Under $500|$500-$999|$1,000-$4,999|$5,000-$9,999|$10,000+|Prefer not to say",
        "None|Less than 10k|10-20k|20k - 100k|100k-1M|More than 1M",
        "€500–€999|€1.000–€4.999|€5.000–€9.999|€1.000.000+",
        "0,5 - 1,5|1,5 - 2,25|2,25 - 10",
        "3000元以下|3000-8000元|8000元-1万元|1-2万|2万以上",
        "<18|18-24|25-34|65|>65",
        "2 weeks|1-6 months|6 months to 1 year|1-2 years|Over 2 years",
        "6个月以内|1-3年|3年以上",
        "-10|-2.5|0.125|0.697|1.5|12",
        "2023-12|2024-02|2024-04|2024-10",
        "Nov 2023|Jan 2024|Feb 2024|Apr 2024",
        "31/12/2023|02/01/2024|01/02/2024",
        "Q4 2023|Q1 2024|Q2 2024",
        "2023 Q4|2024 Q1|2024 Q2",
        "January|Feb|April|Sept|December",
        "Mon|Tues|Friday|Sun",
        "一月|二月|十月|十二月",
        "2月|9月|10月",
        "周一|周三|周日",
    ],
)
def test_values_go_by_amount_or_by_date(order):
    order = order.split("|")
    for seed in range(3):
        rows = random.Random(seed).sample(order, len(order))
        text = "band\ty\n" + "".join(f"{value}\t{n}\n" for n, value in enumerate(rows * 2))
        frame = read_table(text.encode(), kinds={"band": "ordered"}, encoding="utf-8")
        assert list(frame["band"].cat.categories) == order
