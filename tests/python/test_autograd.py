"""PyTorch's autograd, on a GPU if there is one and else on the host."""

import kiln
import pytest
from elements import reals

K = reals(4, 4)


@pytest.fixture
def torch(device):
    return pytest.importorskip("torch", reason="needs PyTorch")


@pytest.fixture
def leaf(torch):
    place = "cuda" if torch.cuda.is_available() else "cpu"
    return lambda *shape: torch.tensor(reals(*shape), device=place, requires_grad=True)


def check(torch, f, *inputs):
    """Both modes against finite differences, and then the backward pass's own derivatives."""
    assert torch.autograd.gradcheck(f, inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(f, inputs, fast_mode=True)


def test_shared_arrays_numbers_and_two_results(torch, leaf):
    @kiln.per_element
    def op(u, shared, t, *, scale):
        v = (K @ u) ** 3 * shared
        return t * v, scale * (v * v).sum()

    check(torch, lambda *x: op(*x, scale=2), leaf(3, 4), leaf(1, 4), leaf())


def test_a_number_on_the_host(torch, leaf):
    u, t = leaf(3, 4), torch.tensor(0.5, requires_grad=True)
    kiln.per_element(lambda u, t: t * u)(u, t).sum().backward()
    assert t.grad.item() == pytest.approx(u.sum().item(), rel=1e-6) and (u.grad == 0.5).all()


def test_restrictions(torch, leaf):
    op = kiln.per_element(lambda u, w: w * (u @ K) ** 3)
    mesh = kiln.Restriction([[0, 1, 1, -1], [1, 2, 3, 4]], 6)
    check(torch, lambda u, w: op(mesh(u), w, out=mesh(torch.empty_like(u))), leaf(2, 6), leaf(2, 4))


def test_in_place_and_without_gradients(torch, leaf):
    square, u = kiln.per_element(lambda u: u * u), leaf(3, 4)
    v = 3 * u
    assert square(v, out=v) is v
    assert torch.allclose(torch.autograd.grad(v.sum(), u)[0], 18 * u)
    with torch.no_grad():
        assert not square(u).requires_grad
    with pytest.raises(RuntimeError, match="leaf"):
        square(u, out=u)
    assert torch.allclose(torch.func.grad(lambda x: square(x).sum())(u.detach()), 2 * u)


def test_the_backward_pass_has_the_constants_of_the_forward_pass(torch, leaf):
    scale = 2.0
    op, u = kiln.per_element(lambda u: scale * u), leaf(3, 4)
    first = op(u)
    scale = 5.0
    (first + op(u)).sum().backward()
    assert (u.grad == 7).all()


def test_products(torch, leaf):
    a, b = reals(3, 4), reals(3, 2)
    single = kiln.Matmul(a)
    check(torch, lambda u: single(u, axis=-1, alpha=2), leaf(5, 4))
    check(torch, kiln.Matmul(kiln.kron(a, b)), leaf(2, 8, 5))
    update = kiln.Matmul(a, b, alpha=0.5, beta=3)
    check(torch, lambda x, y, c: update(x, y, out=c.clone()), leaf(4, 5), leaf(2, 5), leaf(3, 5))
    x, y, c = leaf(4, 5), leaf(2, 5), leaf(3, 5)
    plain = update(x.detach(), y.detach(), out=c.detach().clone())
    assert torch.allclose(update(x, y, out=c.clone()), plain)
