import numpy as np

from algorithms import segment
from benchmarks.scenes import blot


def test_twelve_bits_in_sixteen_have_the_colours_of_eight():
    image = blot(3, (96, 64), share=0.3)[0]
    twelve = segment((image * (4095 / 255)).round().astype(np.uint16), "ffa_sfcm")
    eight = segment(image, "ffa_sfcm")
    assert np.allclose(twelve.centres * (255 / 4095), eight.centres, atol=0.5)
