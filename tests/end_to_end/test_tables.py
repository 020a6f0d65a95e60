"""Tables and clouds as people save them: each gives the right points, or a message."""

import shutil
import struct
from collections import defaultdict

import h5py
import numpy as np
import pytest
import torch

from tests.conftest import MODEL

ROWS = np.random.default_rng(0).normal(size=(8, 6)).round(4)
CLOUD = ROWS[:, :3]


class Takes(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.eye(width))

    def forward(self, x, t):
        return (x @ self.scale).tanh()


def save_model(folder, width):
    (folder / "model").mkdir(exist_ok=True)
    torch.jit.script(Takes(width)).save(folder / "model/model.pt")
    shutil.copy(MODEL / "scheduler/scheduler_config.json", folder / "model")
    return folder / "model"


def table(row, header=None, rows=ROWS):
    """`row` is a format, whose fields are the six values, `i` and a `label`."""
    lines = [row.format(*cells, i=i, label=["cat", "dog"][i % 2]) for i, cells in enumerate(rows)]
    return "\n".join([header, *lines] if header else lines) + "\n"


def save(dgprobe, files):
    (dgprobe.folder / "inputs").mkdir(exist_ok=True)
    for name, content in files.items():
        data = content if isinstance(content, bytes) else content.encode()
        (dgprobe.folder / "inputs" / name).write_bytes(data)


def load(dgprobe, files, width=3, status=0, **params):
    """The run, and the rows that a model of vectors gets from each file."""
    save_model(dgprobe.folder, width)
    save(dgprobe, files)
    text = f"""
    nodes:
      model: {{stage: load_model, with: {{source: model, shape: [{width}]}}}}
      x0: {{stage: load_points, in: {{model: model}}, with: {{files: inputs}}, publish: true}}
    """
    run = dgprobe.experiment(text, status=status, **params)
    rows = defaultdict(list)
    for path in sorted((run.out / "x0").glob("*.h5")):
        with h5py.File(path) as file:
            rows[path.stem.split("[")[0]].append(file["x"][()])
    return run, rows


def assert_all_read(dgprobe, files, expected, **params):
    _, rows = load(dgprobe, files, expected.shape[1], **params)
    assert set(rows) == set(files)
    for name in files:
        np.testing.assert_allclose(rows[name], expected, rtol=2e-7, err_msg=name)


def assert_each_refused(dgprobe, cases, width=3):
    for name, (content, cause) in cases.items():
        shutil.rmtree(dgprobe.folder / "inputs", ignore_errors=True)
        assert cause in load(dgprobe, {name: content}, width, status=2)[0].stderr, name


def test_a_first_row_that_may_be_a_header_is_never_dropped_in_silence(dgprobe):
    doubt = "may be pandas' header or a point"
    circle = "0,1\n0.5,0.866\n0.866,0.5\n"
    assert_each_refused(dgprobe, {"circle.csv": (circle, doubt)}, width=2)
    assert_each_refused(dgprobe, {"grid.csv": ("0,1,2\n1,0.5,2\n", doubt)})
    shutil.rmtree(dgprobe.folder / "inputs")
    files = {
        "named.csv": "a,b\n" + circle,
        "float.csv": "0.0" + circle[1:],
        "pandas.csv": ",0,1\n0,0.0,1.0\n1,0.5,0.866\n2,0.866,0.5\n",
    }
    assert_all_read(dgprobe, files, np.array([[0, 1], [0.5, 0.866], [0.866, 0.5]]))


def test_an_index_is_not_a_coordinate(dgprobe):
    files = {
        "index.xyz": table("{i} {0} {1} {2}"),
        "from_ten.xyz": table("1{i} {0} {1} {2}"),
        "id.xyz": table("{i}7 {0} {1} {2} {3}", "id a b c intensity"),
        "comment.xyz": table("{i}7 {0} {1} {2}", "# point_id px py pz"),
        "molecule.xyz": table("C {0} {1} {2}", "8\nframe 1 of a run at 300 K"),
    }
    assert_all_read(dgprobe, files, CLOUD)


def test_a_row_that_starts_with_a_hash_is_not_lost(dgprobe):
    files = {
        "all.csv": table("#{i},{0},{1},{2}", "sample,a,b,c"),
        "one.csv": table("s{i},{0},{1},{2}").replace("s2", "#2"),
        "comments.csv": "#first, a note\n" + table("{0},{1},{2}") + "#0.5,1,2\n# 3,4,5\n",
    }
    assert_all_read(dgprobe, files, CLOUD)


def test_a_doubt_is_named(dgprobe):
    sums = ",".join(f"{value:.4f}" for value in CLOUD.sum(0))
    labelled = table("{label},{0},{1},{2}", "name,x,y,z")
    cases = {
        "total.csv": (labelled + f"Total,{sums}\n", '"Total" in line 10'),
        "mean.csv": (labelled + "Mean,0.1,0.2,0.3\n", '"Mean" in line 10'),
        "foreign.csv": (labelled + f"合計,{sums}\n", "total of its other rows in line 10"),
        "thousands.tsv": ("1,234\t5\t6\n2,500\t7\t8\n", '"1,234" in line 1'),
        "hash.csv": (table("{i},{0},{1},{2}", "id,x,y,z").replace("\n2,", "\n#2,"), '"#2"'),
        "ids.xyz": (table("{i}7 {0} {1} {2}"), "may be ids or x"),
        "unit.xyz": (table("{0}mm {1} {2} {3}"), 'mm" in line 1'),
        "short.xyz": (table("{0} {1} {2}", "9"), "count 9, but has 8 rows"),
    }
    assert_each_refused(dgprobe, cases)


def test_other_cells_tell_what_a_comma_means(dgprobe):
    files = {
        "english.tsv": "1,234\t0.5\t6\n12,345.5\t7\t8\n",
        "quoted.csv": '"1,234",0.5,6\n"12,345.5",7,8\n',
        "aligned.csv": "1234.000,\t0.500,\t6.000\n12345.500,\t7.000,\t8.000\n",
        "german.csv": "1.234;0,5;6\n12.345,5;7;8\n",
        "french.txt": "1\u00a0234\t0,5\t6\n12 345,5\t7\t8\n",
    }
    assert_all_read(dgprobe, files, np.array([[1234, 0.5, 6], [12345.5, 7, 8]]))


def test_headers_and_labels_are_passed_over(dgprobe):
    files = {
        "quoted.csv": table("{0},{1},{2}", '"len, mm","width\n(mm)","a ""b"""'),
        "spaces.tsv": table("{0}\t{1}\t{2}\tclass {i}", "pos x\tpos y\tpos z\tkind"),
        "text.csv": table('"{label}, small",{0},{1},{2}', "name,a,b,c"),
        "empty.csv": table("{0},{1},{2},", "a,b,c,label"),
        "sometimes.csv": table("{0},{1},{2},{label}", "a,b,c,note").replace("dog", ""),
        "numbered.csv": table("{0},{1},{2},{i}", "a,b,c,label"),
        "twice.csv": table("{i},{i}7,{0},{1},{2}", ",Unnamed: 0,a,b,c"),
        "array.csv": table("{i}7,{0},{1},{2}", "Unnamed: 0,0,1,2"),
        "r.txt": table('"{i}7" {0} {1} {2}', '"V1" "V2" "V3"'),
        "titled.csv": table("{2},{1},{0}", "Scan 3,,\nDate,2024,\n,,\nz,y,x\nmm,mm,mm"),
    }
    assert_all_read(dgprobe, files, CLOUD)


def test_the_model_decides_how_many_columns_are_taken(dgprobe):
    files = {"phase.csv": table("{0},{1},{2},{3},{4},{5}", "x,y,z,vx,vy,vz")}
    assert_all_read(dgprobe, files, ROWS)
    assert_all_read(dgprobe, files, CLOUD)
    run = dgprobe.probe("inputs", model=save_model(dgprobe.folder, 6), quantities="r0")
    assert len(run.rows()) == len(ROWS)


def test_columns_can_be_chosen(dgprobe):
    files = {"phase.csv": table("{0},{1},{2},{3},{4},{5}", 'x,y,z,"v, x",vy,vz')}
    for columns in [["vz", "v, x"], [6, 4], "vz,4"]:
        assert_all_read(dgprobe, files, ROWS[:, [5, 3]], **{"x0.columns": columns})
    options = {"model": dgprobe.folder / "model", "quantities": "r0"}
    assert len(dgprobe.probe("inputs", columns=["x", "vy"], **options).rows()) == len(ROWS)
    assert 'no column "w"' in dgprobe.probe("inputs", columns="w", status=2, **options).stderr


def test_the_report_names_the_columns_and_the_line_that_were_left(dgprobe):
    save(dgprobe, {"a.csv": table("{0},{1},{2},{label}", "a,b,c,kind")})
    save(dgprobe, {"b.csv": table("{0},{1},{2}", "0,1,2")})
    run = dgprobe.probe("inputs", model=save_model(dgprobe.folder, 3), quantities="r0")
    assert 'without its column "kind"' in run.stderr
    assert "though it may be a point" in run.stderr


def ply(encoding, rows=CLOUD, kind="float", faces=False):
    header = f"ply\nformat {encoding} 1.0\ncomment by hand\nelement vertex {len(rows)}\n"
    header += "".join(f"property {kind} {axis}\n" for axis in "xyz") + "property uchar red\n"
    header += "element face 1\nproperty list uchar int vertex_indices\n" * faces + "end_header\n"
    if encoding == "ascii":
        return (header + table("{0} {1} {2} 255", rows=rows) + "3 2 0 1\n" * faces).encode()
    order = ">" if "big" in encoding else "<"
    body = b"".join(struct.pack(f"{order}3{kind[0]}B", *row, 255) for row in rows)
    return header.encode() + body + struct.pack(f"{order}B3i", 3, 2, 0, 1) * faces


def test_ply_files_give_their_vertices(dgprobe):
    files = {
        "text.ply": ply("ascii"),
        "windows.ply": ply("ascii").replace(b"\n", b"\r\n"),
        "unended.ply": ply("ascii").rstrip(),
        "mesh.ply": ply("ascii", faces=True),
        "little.ply": ply("binary_little_endian"),
        "big.ply": ply("binary_big_endian", faces=True),
        "double.ply": ply("binary_little_endian", kind="double"),
    }
    assert_all_read(dgprobe, files, CLOUD)


def test_a_ply_file_gives_its_normals_to_a_model_with_room_for_them(dgprobe):
    header = "ply\nformat ascii 1.0\nelement vertex 8\n"
    header += "".join(f"property float {name}\n" for name in ["nx", "ny", "nz", *"xyz"])
    files = {"a.ply": table("{3} {4} {5} {0} {1} {2}", header + "end_header")}
    assert_all_read(dgprobe, files, ROWS)
    assert_all_read(dgprobe, files, CLOUD)


@pytest.mark.parametrize("first", b"\n\r \0")
def test_a_binary_ply_may_start_with_a_byte_like_space(first, dgprobe):
    rows = CLOUD.astype("f4")
    rows.view("u1")[0, 0] = first
    assert_all_read(dgprobe, {"a.ply": ply("binary_little_endian", rows)}, rows)


def test_a_ply_file_that_is_cut_short_is_left_out(dgprobe):
    files = {
        f"{encoding}-{size}.ply": ply(encoding)[:-size]
        for encoding in ["ascii", "binary_little_endian"]
        for size in [5, 13, 26, 40, 150]
    }
    _, rows = load(dgprobe, files | {"whole.ply": ply("ascii")}, status=1)
    assert set(rows) == {"whole.ply"}


def test_notes_and_labels_among_tables_are_not_points(dgprobe):
    strays = {
        "README.txt": "Scans\n\nVersion 1.0 has 8 points of 3 values.\nSee page 2.\n",
        "labels.txt": "0\n1\n2\n",
        "classes.tsv": "file\tclass\na.txt\t3\nb.txt\t4\n",
    }
    save(dgprobe, strays)
    torch.save(torch.nn.Linear(3, 5).state_dict(), dgprobe.folder / "inputs/model.pt")
    assert_all_read(dgprobe, {"a.txt": table("{0} {1} {2}")}, CLOUD)
    assert "b.txt" in load(dgprobe, {"b.txt": table("{0} {1}")}, status=1)[0].stderr
