"""Holiday dates, with the names and conventions of R's timeDate package."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_string

MON = 0
TUE = 1
THU = 3
SUN = 6


def _to_epoch_days(years: np.ndarray, month: int, day: int) -> np.ndarray:
    """Return `month` and `day` in each of `years`, as days since 1970-01-01."""
    months = ((years - 1970) * 12 + month - 1).astype("datetime64[M]")
    return months.astype("datetime64[D]").astype(np.int64) + day - 1


def _find_next_weekday(days: np.ndarray, weekday: int) -> np.ndarray:
    return days + (weekday - THU - days) % 7  # day 0 was a Thursday


def _compute_easter(years: np.ndarray) -> np.ndarray:
    """Return the Sunday after the Gregorian Paschal full moon in each of `years`."""
    golden_number = years % 19
    century = years // 100
    full_moon_offset = (19 * golden_number + 15 + century - century // 4 - (8 * century + 13) // 25) % 30
    full_moon_offset -= (full_moon_offset == 29) | ((full_moon_offset == 28) & (golden_number > 10))
    return _find_next_weekday(_to_epoch_days(years, 3, 22) + full_moon_offset, SUN)


class DateRule(NamedTuple):
    """A fixed date or, if `weekday` is set, the first such weekday on or after that date."""

    month: int
    day: int
    weekday: int | None = None

    def compute_days(self, years: np.ndarray) -> np.ndarray:
        days = _to_epoch_days(years, self.month, self.day)
        return days if self.weekday is None else _find_next_weekday(days, self.weekday)


class EasterRule(NamedTuple):
    offset: int

    def compute_days(self, years: np.ndarray) -> np.ndarray:
        return _compute_easter(years) + self.offset


class HistoricalRule(NamedTuple):
    """Rules by their first year, with exceptions. The holiday does not exist before the first rule."""

    rules_by_first_year: Mapping[int, DateRule | EasterRule]
    exceptions: Mapping[int, DateRule] = {}
    skipped_years: tuple[int, ...] = ()

    def compute_days(self, years: np.ndarray) -> np.ndarray:
        days = np.zeros(len(years), dtype=np.int64)
        for first_year, rule in self.rules_by_first_year.items():
            days = np.where(years >= first_year, rule.compute_days(years), days)
        for year, rule in self.exceptions.items():
            days = np.where(years == year, rule.compute_days(years), days)
        return days[(years >= min(self.rules_by_first_year)) & ~np.isin(years, self.skipped_years)]


class DateListRule(NamedTuple):
    dates: tuple[str, ...]

    def compute_days(self, years: np.ndarray) -> np.ndarray:
        return np.array(self.dates, dtype="datetime64[D]").astype(np.int64)


class MarchEquinoxRule:
    """Linear interpolation through the equinoxes of 1992 and 2020, in Japan Standard Time."""

    def compute_days(self, years: np.ndarray) -> np.ndarray:
        first, last = np.array(["1992-03-20T08:48", "2020-03-20T03:49"], "datetime64[m]").astype(np.int64)
        minutes = first + (years - 1992) * (last - first) / 28
        return ((minutes + 9 * 60) // (24 * 60)).astype(np.int64)


# Each key lists the names of one holiday.
_RULES: dict[tuple[str, ...], DateRule | EasterRule | HistoricalRule | DateListRule | MarchEquinoxRule] = {
    ("Septuagesima",): EasterRule(-63),
    ("Quinquagesima",): EasterRule(-49),
    ("AshWednesday",): EasterRule(-46),
    ("PalmSunday",): EasterRule(-7),
    ("GoodFriday", "USGoodFriday"): EasterRule(-2),
    ("Easter", "EasterSunday"): EasterRule(0),
    ("EasterMonday",): EasterRule(1),
    ("RogationSunday",): EasterRule(35),
    ("Ascension", "CHAscension", "DEAscension", "FRAscension"): EasterRule(39),
    ("Pentecost",): EasterRule(49),
    ("PentecostMonday",): EasterRule(50),
    ("TrinitySunday",): EasterRule(56),
    ("CorpusChristi", "DECorpusChristi"): EasterRule(60),
    ("NewYearsDay", "SolemnityOfMary", "USNewYearsDay", "JPNewYearsDay", "JPGantan"): DateRule(1, 1),
    ("CHBerchtoldsDay", "JPBankHolidayJan2"): DateRule(1, 2),
    ("JPBankHolidayJan3",): DateRule(1, 3),
    ("Epiphany", "ITEpiphany"): DateRule(1, 6),
    ("JPComingOfAgeDay", "JPSeijinNoHi"): DateRule(1, 8, MON),
    ("USMLKingsBirthday",): DateRule(1, 15, MON),
    ("USInaugurationDay",): DateRule(1, 20),
    ("PresentationOfLord",): DateRule(2, 2),
    ("JPNatFoundationDay", "JPKenkokuKinenNoHi"): DateRule(2, 11),
    ("USLincolnsBirthday",): DateRule(2, 12),
    ("USPresidentsDay",): DateRule(2, 15, MON),
    ("CAFamilyDay",): HistoricalRule({2008: DateRule(2, 15, MON)}),
    ("USWashingtonsBirthday",): DateRule(2, 22),
    ("JPEmperorsBirthday", "JPTennouTanjyouBi"): HistoricalRule(
        {1927: DateRule(4, 29), 1989: DateRule(12, 23), 2020: DateRule(2, 23)}, skipped_years=(2019,)
    ),
    ("USCPulaskisBirthday",): DateRule(3, 1, MON),
    ("InternationalWomensDay",): DateRule(3, 8),
    ("JPVernalEquinox",): MarchEquinoxRule(),
    ("Annunciation",): DateRule(3, 25),
    ("CHSechselaeuten",): DateRule(4, 15, MON),
    ("ITLiberationDay",): DateRule(4, 25),
    ("JPGreeneryDay", "JPMidoriNoHi"): HistoricalRule({0: DateRule(4, 29), 2007: DateRule(5, 4)}),
    ("LaborDay",): DateRule(5, 1),
    ("GBEarlyMayBankHoliday",): HistoricalRule(
        {1978: DateRule(5, 1, MON)}, {1995: DateRule(5, 8), 2020: DateRule(5, 8)}
    ),
    ("JPConstitutionDay", "JPKenpouKinenBi"): DateRule(5, 3),
    ("JPNationHoliday", "JPKokuminNoKyujitu"): DateRule(5, 4),
    ("JPChildrensDay", "JPKodomoNoHi"): DateRule(5, 5),
    ("FRFetDeLaVictoire1945",): DateRule(5, 8),
    ("CAVictoriaDay",): DateRule(5, 18, MON),
    ("USMemorialDay",): DateRule(5, 25, MON),
    ("GBSpringBankHoliday",): HistoricalRule(
        {1871: EasterRule(50), 1965: DateRule(5, 25, MON)},
        {2002: DateRule(6, 3), 2012: DateRule(6, 4), 2022: DateRule(6, 2)},
    ),
    ("USDecorationMemorialDay",): DateRule(5, 30),
    ("USJuneteenthNationalIndependenceDay",): HistoricalRule({2021: DateRule(6, 19)}),
    ("CACanadaDay",): DateRule(7, 1),
    ("USIndependenceDay",): DateRule(7, 4),
    ("FRBastilleDay",): DateRule(7, 14),
    ("JPMarineDay", "JPUmiNoHi"): HistoricalRule(
        {1996: DateRule(7, 20), 2003: DateRule(7, 15, MON)}, {2020: DateRule(7, 23), 2021: DateRule(7, 22)}
    ),
    ("CHConfederationDay",): DateRule(8, 1),
    ("CACivicProvincialHoliday",): DateRule(8, 1, MON),
    ("TransfigurationOfLord",): DateRule(8, 6),
    ("JPMountainDay",): HistoricalRule(
        {2016: DateRule(8, 11)}, {2020: DateRule(8, 10), 2021: DateRule(8, 9)}
    ),
    ("AssumptionOfMary", "FRAssumptionVirginMary", "ITAssumptionOfVirginMary"): DateRule(8, 15),
    ("GBSummerBankHoliday",): HistoricalRule(
        {1871: DateRule(8, 1, MON), 1965: DateRule(8, 25, MON)}, {1968: DateRule(9, 2), 1969: DateRule(9, 1)}
    ),
    ("USLaborDay", "CALabourDay"): DateRule(9, 1, MON),
    ("BirthOfVirginMary",): DateRule(9, 8),
    ("CHKnabenschiessen",): DateRule(9, 8, MON),
    ("CelebrationOfHolyCross",): DateRule(9, 14),
    ("JPRespectForTheAgedDay", "JPKeirouNoHi"): HistoricalRule(
        {1966: DateRule(9, 15), 2003: DateRule(9, 15, MON)}
    ),
    ("JPAutumnalEquinox", "JPShuubunNoHi"): HistoricalRule(
        {0: DateRule(9, 23)}, dict.fromkeys((2016, 2024, 2028), DateRule(9, 22))
    ),
    ("MassOfArchangels",): DateRule(9, 29),
    ("DEGermanUnity",): DateRule(10, 3),
    ("USColumbusDay", "CAThanksgivingDay"): DateRule(10, 8, MON),
    ("JPHealthandSportsDay", "JPTaiikuNoHi"): HistoricalRule(
        {0: DateRule(10, 8, MON), 1966: DateRule(10, 10), 2000: DateRule(10, 8, MON)},
        {2020: DateRule(7, 24), 2021: DateRule(7, 23)},
    ),
    ("AllSaints", "FRAllSaints", "ITAllSaints"): DateRule(11, 1),
    ("AllSouls",): DateRule(11, 2),
    ("USElectionDay",): DateRule(11, 2, TUE),
    ("JPNationalCultureDay", "JPBunkaNoHi"): DateRule(11, 3),
    ("USVeteransDay", "CaRemembranceDay", "FRArmisticeDay"): DateRule(11, 11),
    ("ChristTheKing",): DateRule(11, 20, SUN),
    ("USThanksgivingDay",): DateRule(11, 22, THU),
    ("JPThanksgivingDay", "JPKinrouKanshaNoHi"): DateRule(11, 23),
    ("Advent1st",): DateRule(11, 27, SUN),
    ("Advent2nd",): DateRule(12, 4, SUN),
    ("ITStAmrose",): DateRule(12, 7),
    ("ITImmaculateConception",): DateRule(12, 8),
    ("Advent3rd",): DateRule(12, 11, SUN),
    ("Advent4th",): DateRule(12, 18, SUN),
    ("ChristmasEve", "DEChristmasEve"): DateRule(12, 24),
    ("ChristmasDay", "USChristmasDay"): DateRule(12, 25),
    ("BoxingDay",): DateRule(12, 26),
    ("DENewYearsEve", "JPBankHolidayDec31"): DateRule(12, 31),
    ("specialHolidayGB",): DateListRule(
        (
            "1981-07-29",
            "1999-12-31",
            "2002-06-04",
            "2011-04-29",
            "2012-06-05",
            "2022-06-03",
            "2022-09-19",
            "2023-05-08",
        )
    ),
}
HOLIDAYS = {name: rule for names, rule in _RULES.items() for name in names}


def list_holidays(pattern: str = ".*") -> list[str]:
    """List the holidays that `step_holiday` accepts.

    The names are those of R's timeDate package. Most national holidays start with a country code, which is
    one of CA, CH, DE, FR, GB, IT, JP and US.

    Parameters
    ----------
    pattern : str, default ".*"
        A regular expression that a name must contain, such as "^US".

    Returns
    -------
    list of str
        The matching names, sorted.

    See Also
    --------
    step_holiday

    Examples
    --------
    >>> list_holidays("^GB")
    ['GBEarlyMayBankHoliday', 'GBSpringBankHoliday', 'GBSummerBankHoliday']
    """
    try:
        return sorted(filter(re.compile(check_string("pattern", pattern)).search, HOLIDAYS))
    except re.error as error:
        raise ArgumentError(f"`pattern` is not a regular expression: {error}.") from None
