import numpy as np

IMPULSE = (2, 1)


def step_with_impulse():
    image = np.zeros((5, 6))
    image[:, 3:] = image[IMPULSE] = 1
    return image
