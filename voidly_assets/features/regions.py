"""The nine regions."""

from collections.abc import Sequence

import numpy as np

_MEMBERS = {
    "mena": "AE BH DZ EG EH IL IQ IR JO KW LB LY MA OM PS QA SA SD SY TN TR YE",
    "central_asia": "KG KZ MN TJ TM UZ",
    "south_asia": "AF BD BT IN IO LK MV NP PK",
    "east_asia": "BN CN HK ID JP KH KP KR LA MM MO MY PH SG TH TL TW VN",
    "sub_saharan_africa": "AO BF BI BJ BW CD CF CG CI CM CV DJ ER ET GA GH GM GN GQ GW KE KM LR LS MG ML MR "
    "MU MW MZ NA NE NG RE RW SC SH SL SN SO SS ST SZ TD TG TZ UG YT ZA ZM ZW",
    "western_europe": "AD AT AX BE CH CY DE DK ES FI FO FR GB GG GI GL GR IE IM IS IT JE LI LU MC MT NL NO "
    "PT SE SJ SM VA",
    "eurasia": "AL AM AZ BA BG BY CZ EE GE HR HU LT LV MD ME MK PL RO RS RU SI SK UA XK",
    "americas": "AG AI AR AW BB BL BM BO BQ BR BS BZ CA CL CO CR CU CW DM DO EC FK GD GF GP GT GY HN HT JM "
    "KN KY LC MF MQ MS MX NI PA PE PM PR PY SR SV SX TC TT US UY VC VE VG VI",
    "oceania": "AS AU CC CK CX FJ FM GU KI MH MP NC NF NR NU NZ PF PG PN PW SB TK TO TV VU WF WS",
}
REGIONS = {region: frozenset(members.split()) for region, members in _MEMBERS.items()}


def same_region(countries: Sequence[str]) -> np.ndarray:
    """1 for each pair of different countries that share a region."""
    member = np.array([[c in members for members in REGIONS.values()] for c in countries], dtype=float)
    return (member @ member.T) * (1 - np.eye(len(countries)))
