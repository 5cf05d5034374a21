import pytest
from hypothesis import HealthCheck, settings

from nesy.logic.garbage_collection import collect_rarely

collect_rarely()
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys):
    """Run the command line in this process, and return its status, stdout and stderr."""
    from nesy.cli import main

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    """A user's folder: red discs are 0 and blue squares are 1, in mixed sizes and formats."""
    import random

    from PIL import Image, ImageDraw

    folder, rng = tmp_path_factory.mktemp("shapes"), random.Random(0)
    for value in (0, 1):
        (folder / str(value)).mkdir()
        for index in range(40):
            image = Image.new("RGB", (rng.randint(30, 70), rng.randint(30, 70)), (index,) * 3)
            left, top, draw = rng.randint(0, 8), rng.randint(0, 8), ImageDraw.Draw(image)
            shape = draw.rectangle if value else draw.ellipse
            shape((left, top, left + 20, top + 20), "blue" if value else "red")
            image.save(folder / str(value) / f"{index}.{('png', 'JPG', 'bmp', 'webp')[index % 4]}")
    return folder


@pytest.fixture(scope="session")
def resnet(tmp_path_factory):
    import timm

    folder = tmp_path_factory.mktemp("resnet")
    model = timm.create_model("test_resnet", pretrained_cfg_overlay={"input_size": (3, 32, 32)})
    timm.models._hub.save_for_hf(model, folder, safe_serialization=True)
    return folder


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """A user's table with one picture in each row. Its labels are those of `red and not green`."""
    from torchvision.transforms.functional import to_pil_image

    from nesy import Program
    from nesy.datasets.synthetic import drawn_tuples

    folder, lines = tmp_path_factory.mktemp("scenes"), ["image,label,red,green"]
    images, _, worlds = drawn_tuples(Program("crossing"), count=300)[:]
    for index, (image, (red, green)) in enumerate(zip(images, worlds.tolist(), strict=True)):
        to_pil_image(image[0]).save(folder / f"{index}.png")
        lines.append(f"{index}.png,{int(red and not green)},{red},{green}")
    (folder / "scenes.csv").write_text("\n".join(lines))
    return folder / "scenes.csv"
