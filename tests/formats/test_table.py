import contextlib
import csv
import io
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sg_env
from sg_env import GameError

CLEAN = """state,a_Ann,a_Bo,u_Ann,u_Bo,to_state
delta,,,0.9,0.9,
café,stay,left,1.5,-2,café
café,stay,right,3,4,"café: 0.25, park: 0.75"
café,go,left,5,6,park
café,go,right,7,8,
park,go,,9,10,park: 0.5
"""
PHI = """state,a_Ann,a_Bo,u_Ann,u_Bo,phi_park,phi_café
delta,,,0.9,0.9,,
café,stay,left,1.5,-2,0,1
café,stay,right,3,4,0.75,0.25
café,go,left,5,6,1,
café,go,right,7,8,0,0
park,go,,9,10,0.5,0
"""
ROWS = list(csv.reader(io.StringIO(CLEAN)))


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "game.csv"

    def load_text(content, **parameters):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return sg_env.load(path, **parameters)

    return load_text


def written(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def assert_clean(game):
    assert (game.state_labels, game.discount) == (("café", "park"), 0.9)
    assert game.action_labels == (("stay", "go"), ("left", "right", ""))
    assert game.rewards[game.legal_cells].tolist() == [[1.5, -2], [3, 4], [5, 6], [7, 8], [9, 10]]
    assert game.dense_transitions()[game.legal_cells].tolist() == [[1, 0], [0.25, 0.75], [0, 1], [0, 0], [0, 0.5]]
    assert game.termination[game.legal_cells].tolist() == [0, 0, 0, 1, 0.5]
    assert game.initial.tolist() == [0.5, 0.5]


SAVED = {
    "clean": CLEAN,
    "phi": PHI,
    "phi-header-accent": PHI.replace("phi_café", "phi_cafe\u0301"),
    "phi-header-case": PHI.replace("phi_café", " PHI_CAFÉ "),
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no-last-newline": CLEAN.rstrip(),
    "tabs": written(ROWS, delimiter="\t"),
    "all-quoted": written(ROWS, quoting=csv.QUOTE_ALL),
    "decimal-commas": written(ROWS, delimiter=";").replace(".", ","),
    "phi-decimal-commas": PHI.replace(",", ";").replace(".", ","),
    "title": "A game; of two states, by Ann\n\nstate\n" + CLEAN,
    "title-with-a-quote": '"Rooms" and other games\n' + CLEAN,
    "title-naming-columns": "Columns: state, a_player, u_player\n" + written(ROWS, delimiter=";"),
    "blank-rows": CLEAN.replace("\n", "\n\n,,,,,\n  \n# a comment, with a comma\n"),
    "headers": CLEAN.replace("state,a_Ann,a_Bo,u_Ann,u_Bo,to_state", " State ,A_Ann, a_Bo,U_ANN,u_ bo ,To State"),
    "payoff-columns-swapped": written([[*row[:3], row[4], row[3], row[5]] for row in ROWS]),
    "other-columns": written([["", *row, "note"] for row in ROWS]),
    "spaces": CLEAN.replace(",", ", "),
    "space-after-quote": CLEAN.replace('0.75"', '0.75" '),
    "fractions": CLEAN.replace("0.25", "1/4").replace("0.75", "75%").replace("1.5", "3 / 2").replace("-", "\u2212"),
    "braces": CLEAN.replace("café: 0.25, park: 0.75", '{""café"":0.25,""park"" : 0.75,}'),
    "short-delta": CLEAN.replace("delta,,,0.9,0.9,", "Delta,,,0.9"),
    "delta-last": written([ROWS[0], *ROWS[2:], ROWS[1]]),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_as_people_save_it(load, content):
    assert_clean(load(content))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("café,go,left,5,6,park\n", "", r"Row 3: .*\('go', 'left'\) is missing"),
        ("go,left", "stay,left", "Rows 3 and 5: .* is repeated"),
        ("6,park", "6,Park", "Row 5: .*unknown state 'Park'.*did you mean 'park'"),
        ("5,6", "5,", "Row 5: the payoff u_Bo is empty"),
        ("5,6", "5,six", "Row 5: u_Bo is 'six'"),
        ("5,6", "5,inf", "Row 5: u_Bo is 'inf'"),
        ("5,6", "5,1/0", "Row 5: u_Bo is '1/0'"),
        ("5,6", '5,"1,234"', "Row 5: .*thousands or a decimal"),
        ("5,6", '"0,5",1.234', "Row 5: .*thousands or a decimal"),
        ("0.75", "0.8", "Row 4: .*sum to 1.05"),
        ("0.75", "0.74", "Row 4: .*1/3.*p_end"),
        ("0.25", "-0.25", "Row 4: .*from 0 to 1"),
        ("park: 0.75", "café: 0.75", "Row 4: .*twice"),
        ("park: 0.75", "park", "Row 4: to_state cannot be read"),
        ("park: 0.5", "park:", "Row 7: .*no probability"),
        ('"café: 0.25, park: 0.75"', "café: 0.25, park: 0.75", "Row 4: .*needs quotes"),
        ('0.75"', "0.75", "Row 4: a quote"),
        ("10,park: 0.5\n", "1", "Row 7: .*truncated"),
        ("0.9,0.9", "0.9,0.8", "Row 2: .*same for all"),
        ("0.9,0.9", "2,2", "Row 2: .*from 0 to 1"),
        ("delta,,,0.9,0.9,\n", "", "No row has the state delta"),
        ("park,go", "delta,,,0,0,\npark,go", "Rows 2 and 7: .*only one"),
        ("park,go", "initial,,,,,park: 0.5\npark,go", "Row 7: the initial probabilities"),
        ("café,go,left", ",go,left", "Row 5: the state is empty"),
        ("park: 0.5\n", "park: 0.5\nTotal,,,25.5,26,\n", "Row 8: .*totals"),
        ("café,go", "Café,go", "Row 5: nothing leads to the state 'Café'"),
        ("u_Bo", "u_Cy", "Row 1: .*u_Cy"),
        ("u_Bo", "u_Ann", "Row 1: .*twice"),
        ("to_state", "next", "Row 1: .*neither"),
        (CLEAN, "", "no header"),
        ("stay", "st\0y", "corrupt"),
    ],
    ids=range(31),
)
def test_faults_name_the_file_row_and_cause(load, old, new, message):
    with pytest.raises(GameError, match=f"game.csv: .*{message}"):
        load(CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("0.75,0.25", "0.75,", "Row 4: .*phi_ cell is empty"), ("phi_park", "phi_pork", "Row 1: .*unknown state 'pork'")],
)
def test_phi_faults(load, old, new, message):
    with pytest.raises(GameError, match=message):
        load(PHI.replace(old, new))


def test_our_additions(load):
    text = 'state,a_x,u_x,to_state,p_end\ninitial,,,01\n1.0,NA,1,"1.0: 0.33, 01: 0.66",0.01\n01,None,2,01,\n'
    game = load(text, discount=0.5)
    assert (game.state_labels, game.action_labels) == (("1.0", "01"), (("NA", "None"),))
    assert (game.initial.tolist(), game.termination[game.legal_cells].tolist()) == ([0, 1], [0.01, 0])
    with pytest.raises(GameError, match=r"Row 3: .*p_end"):
        load(text.replace("0.01", "0"), discount=0.5)


def test_states_with_actions_of_their_own_stay_small(load, caplog):
    rows = (f"{s},{s}{a},{s}{b},{a == b:d},0,{s}" for s in range(300) for a in "xy" for b in "xy")
    game = load("\n".join(["state,a_0,a_1,u_0,u_1,to_state", *rows]), discount=0.5)
    assert game.shape == (300, 2, 2) and (game.rewards[..., 0] == np.eye(2)).all()
    assert "numbered" in caplog.text


def test_dataframes():
    frame = pd.read_csv(io.StringIO(CLEAN))
    assert_clean(sg_env.load(frame))
    assert_clean(sg_env.load(pd.read_csv(io.StringIO(PHI)).convert_dtypes().set_index(["state", "a_Ann"])))
    numbered = pd.DataFrame({"state": [0, 1], "a_x": 0, "u_x": [0, 1], "to_state": [1.0, {0: 0.5, 1: 0.5}]})
    assert sg_env.load(numbered, discount=0).transitions.toarray().tolist() == [[0, 1], [0.5, 0.5]]
    frame.loc[3, "u_Bo"] = np.nan
    with pytest.raises(GameError, match="Row 3: the payoff u_Bo is empty"):
        sg_env.load(frame)


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "game.xlsx"

    def load(**parameters):
        book.save(path)
        return sg_env.load(path, **parameters)

    book.active["A1"] = "Notes come first"
    sheet = book.create_sheet("rooms")
    for row, cells in enumerate(ROWS, 3):
        for column, text in enumerate(cells, 2):
            sheet.cell(row, column, float(text) if re.fullmatch(r"[-\d.]+", text) else text or None)
    assert_clean(load())
    book.copy_worksheet(sheet)["G7"] = "#REF!"
    with pytest.raises(GameError, match="sheet=rooms"):
        load()
    assert_clean(load(sheet="rooms"))
    with pytest.raises(GameError, match=r"Row 7: .*#REF!"):
        load(sheet="rooms Copy")
    sheet["XFD1048576"] = 1
    with pytest.raises(GameError, match="stray cell"):
        load(sheet="rooms")


def test_a_formula_that_was_never_computed(tmp_path):
    pd.read_csv(io.StringIO(CLEAN.replace("6,park", "6,=B7"))).to_excel(tmp_path / "game.xlsx")
    with pytest.raises(GameError, match=r"G5 .*formula"):
        sg_env.load(tmp_path / "game.xlsx")


PIECES = st.sampled_from(
    [*',;:"{}\n\t /%#-.0', "", "delta", "initial", "actions", "park", "1e999", "a_", "p_end", "\0"]
)
EDITS = st.lists(st.tuples(st.integers(0, 200), st.integers(0, 12), PIECES | st.text(max_size=3)), max_size=3)


@settings(max_examples=200)
@given(st.sampled_from([CLEAN, PHI]), EDITS)
def test_any_edit_gives_a_game_or_a_game_error(load, text, edits):
    for position, length, new in edits:
        text = text[:position] + new + text[position + length :]
    with contextlib.suppress(GameError):
        assert isinstance(load(text), sg_env.StochasticGame)


@given(st.binary())
def test_arbitrary_bytes_are_refused(load, content):
    with pytest.raises(GameError):
        load(content)


def one_player_table(*payoffs):
    rows = [["s", action, payoff, "s"] for action, payoff in enumerate(payoffs)]
    return written([["state", "a_x", "u_x", "to_state"], *rows], delimiter=";")


@pytest.mark.parametrize(
    ("payoffs", "numbers"),
    [
        *(([text, "2"], [1204.5, 2]) for text in ("1,204.5", "1.204,5", "1 204,5", "1\u202f204.5", "1'204.50")),
        (["1,234", "-1,204.5", "1.234"], [1234, -1204.5, 1.234]),
        (["1.234", "1.204,5", "1,234"], [1234, 1204.5, 1.234]),
        (["1,234,567", "1,234", "1 000"], [1234567, 1234, 1000]),
        (["1 204,5", "1,234"], [1204.5, 1.234]),
    ],
)
def test_thousands_separators(load, payoffs, numbers):
    assert load(one_player_table(*payoffs), discount=0).rewards.ravel().tolist() == numbers


@pytest.mark.parametrize(
    "payoffs", [["1,234"], ["1 000", "1,234"], ["1.204,5", "1.234", "0.25"], ["1,204.5", "1,234", "0,5"], ["1,23,4.5"]]
)
def test_thousands_that_stay_in_doubt(load, payoffs):
    with pytest.raises(GameError, match=r"thousands|not a finite number"):
        load(one_player_table(*payoffs), discount=0)


def test_minus_infinity_in_a_table(load):
    assert load(one_player_table("1", "-Inf"), discount=0).legal[0].tolist() == [[True, False]]


def test_the_start_stands_in_its_own_row_or_in_the_discounts(load):
    for text in (CLEAN + "initial,,,,,park\n", CLEAN.replace("0.9,0.9,", "0.9,0.9,Initial\xa0=park")):
        with pytest.raises(GameError, match="totals"):
            load(text + "Total,,,25.5,26,\n")
        assert load(text).initial.tolist() == [0, 1]
    assert sg_env.to_dataframe(load(text))["state"].unique().tolist() == ["delta", "café", "park"]


def test_stata_and_old_excel_tables(tmp_path):
    pd.read_csv(io.StringIO(CLEAN)).to_stata(tmp_path / "game.dta", version=118)
    for path in (tmp_path / "game.dta", Path(__file__).with_name("rooms.xls")):
        assert_clean(sg_env.load(path))
        (cut := tmp_path / f"cut{path.suffix}").write_bytes(path.read_bytes()[:700])
        with pytest.raises(GameError, match="truncated"):
            sg_env.load(cut)
        with pytest.raises(GameError, match="does not write"):
            sg_env.save("rps", cut)
