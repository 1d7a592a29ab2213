"""One channel flow, written as each program and format would hold it.

A writer takes a folder and (time, component, y, z, x) velocity, and returns the options that
`ingest` needs beyond the wall scales.
"""

from functools import partial

import h5py
import numpy as np
import pytest
import xarray as xr
import zarr
from scipy.io import savemat

from flows import SHAPE, stretched, write_datasets

Y, Z, X = stretched(SHAPE[0]), np.arange(SHAPE[1]) / 5, np.arange(SHAPE[2]) / 4
GRID = {"x": X, "y": Y, "z": Z}


def arranged(velocity, order):
    """With the axes in `order`, which may leave out the first ones."""
    return np.einsum(f"{'tcyzx'[-velocity.ndim :]}->{order}", velocity)


def dataset(series, order="tyzx"):
    dims = ["time" if axis == "t" else axis for axis in order]
    fields = {n: (dims, arranged(series, "c" + order)[i]) for i, n in enumerate("uvw")}
    return xr.Dataset(fields, GRID)


def netcdf4(folder, series):
    dataset(series, "txzy").isel(y=slice(None, None, -1)).to_netcdf(
        folder / "flow.nc", engine="h5netcdf"
    )


def netcdf3_a_file_each(folder, series):
    for i in range(len(series)):
        dataset(series).isel(time=i).to_netcdf(folder / f"flow{i}.nc", engine="scipy")


def zarr_from_xarray(folder, series):
    dataset(series, "zyxt").to_zarr(folder / "flow.zarr", consolidated=False)


def plain_zarr(folder, series):
    group = zarr.open_group(folder / "flow.zarr", zarr_format=2)
    for name, array in {"velocity": arranged(series, "txyzc"), **GRID}.items():
        group[name] = array


def hdf5_groups(folder, series):
    fields = {
        f"t{0.8 + i / 10:.1f}/{name}": component.T[::-1]
        for i, field in enumerate(series)
        for name, component in zip(("Ux", "Uy", "Uz"), field, strict=True)
    }
    write_datasets(folder / "all.hdf5", **fields, **{"mesh/x": X[::-1], "mesh/y": Y, "mesh/z": Z})


def hdf5_two_cameras(folder, series):
    for camera, stretch in (("cam1", 2), ("cam2", 1)):
        arrays = dict(zip("uvw", series.swapaxes(0, 1) * stretch, strict=True)) | GRID
        with h5py.File(folder / "all.h5", "a") as file:
            file.create_group(camera).update(arrays | {"x": X * stretch})
    return {"variables": "cam2/u,cam2/v,cam2/w"}


def packed_netcdf_named_h5(folder, series):
    encoding = {name: {"scale_factor": 0.5, "_FillValue": -9.0} for name in "uvw"}
    dataset(series).to_netcdf(folder / "flow.h5", engine="h5netcdf", encoding=encoding)


def backward(folder, series):
    u, v, w = series.swapaxes(0, 1)
    np.savez(folder / "flow.npz", u=-u, v=v, w=w, **GRID | {"x": -X})
    return {"streamwise": "-x"}


def repeated_end_points(folder, series):
    padded = np.pad(series, [(0, 0)] * 3 + [(0, 1)] * 2, mode="wrap")
    grid = {"x": np.append(X, 4), "y": Y, "z": np.append(Z, 2)}
    np.savez(folder / "flow.npz", **dict(zip("uvw", padded.swapaxes(0, 1), strict=True)), **grid)


def matlab5_wall_normal_z(folder, series):
    """As dnsLab has it: meshgrids, indexed [y, x, z], with y across the span."""
    meshes = dict(zip(("Xo", "Yo", "Zo"), np.meshgrid(X, Z, Y), strict=True))
    for i, (u, v, w) in enumerate(arranged(series, "tczxy")):
        savemat(folder / f"Fields{i}.mat", {"U": u, "V": w, "W": v, **meshes})
    return {"wall_normal": "z"}


def matlab73(folder, series):
    with h5py.File(folder / "flow.mat", "w", userblock_size=512) as file:
        for name, component in zip("abc", arranged(series, "cxyzt"), strict=True):
            file[f"data/{name}"] = component.T
        file.update({name: points[:, None] for name, points in GRID.items()})
    return {"variables": "a,b,c", "order": "xyzt"}


def npy_with_a_layout_file(folder, series):
    np.save(folder / "flow.npy", arranged(series, "tzcxy"))
    np.savetxt(folder.parent / "heights.txt", Y)
    (folder.parent / "layout.toml").write_text(
        'order = "tzcxy"\nbox = [4, 2]\n[coordinates]\ny = "heights.txt"\n'
    )
    return {"layout": folder.parent / "layout.toml"}


def streamwise_y_wall_normal_x(folder, series):
    for i, (u, v, w) in enumerate(series):
        np.savez(folder / f"flow{i}.npz", u=v, v=u, w=w, x=Y, y=X, z=Z)
    return {"wall_normal": "x"}


def jhtdb(folder, series):
    fields = {f"Velocity_{i:04}": f for i, f in enumerate(arranged(series, "tzyxc"), 1)}
    path = write_datasets(folder / "cut.h5", **fields, xcoor=X, ycoor=Y, zcoor=Z)
    with h5py.File(path, "r+") as file:
        file.attrs["dataset"] = "channel"
    (folder / "cut.xmf").write_text(xdmf([grid_in_hdf5("cut.h5:/Velocity_0001")]))


def channelflow(folder, series):
    for i, field in enumerate(arranged(series, "tczyx")[:, :, :, ::-1].astype(float)):
        field[0] -= (1 - Y**2)[:, None]
        fields = {f"Velocity_{a}": (("Z", "Y", "X"), c) for a, c in zip("XYZ", field, strict=True)}
        grid = {"X": X, "Y": Y[::-1], "Z": Z}
        attributes = {"Nx": 24, "time": "2017-06-07 02:42:46"}
        xr.Dataset(fields, grid, attributes).to_netcdf(folder / f"u{i}.nc", engine="h5netcdf")
    return {"base_flow": "poiseuille"}


def xdmf(grids):
    lists = "".join(
        f'<DataItem Dimensions="{len(p)}" Format="XML">{" ".join(map(str, p))}</DataItem>'
        for p in (X, Y, Z)
    )
    return f"""<?xml version="1.0" ?><!DOCTYPE Xdmf SYSTEM "Xdmf.dtd" []><Xdmf><Domain>
        <Topology TopologyType="3DRectMesh" Dimensions="10 13 16"/>
        <Geometry Type="VXVYVZ">{lists}</Geometry>
        <Grid GridType="Collection" CollectionType="Temporal">{"".join(grids)}</Grid>
        </Domain></Xdmf>"""


def xdmf_grid(inside):
    return f"""<Grid><Topology Reference="/Xdmf/Domain/Topology[1]"/>
        <Geometry Reference="/Xdmf/Domain/Geometry[1]"/>{inside}</Grid>"""


def grid_in_hdf5(place):
    return xdmf_grid(
        f"""<Attribute Name="velocity" AttributeType="Vector">
        <DataItem Format="HDF" Dimensions="10 13 16 3">{place}</DataItem></Attribute>"""
    )


def xcompact3d(folder, series, dtype="<f8"):
    endian = "big" if dtype[0] == ">" else "little"
    for i, field in enumerate(arranged(series, "tczyx")):
        inside = ""
        for name, component in zip(("ux", "uy", "uz"), field, strict=True):
            component.astype(dtype).tofile(folder / f"{name}-{i}.bin")
            inside += f"""<Attribute Name="{name}" Center="Node"><DataItem Format="Binary"
                DataType="Float" Precision="{dtype[2]}" Endian="{endian}" Seek="0"
                Dimensions="10 13 16"> ./{name}-{i}.bin </DataItem></Attribute>"""
        (folder / f"snapshot-{i}.xdmf").write_text(xdmf([xdmf_grid(inside)]))


def xdmf_over_hdf5(folder, series):
    write_datasets(
        folder / "all.h5", **{f"f{i}": f for i, f in enumerate(arranged(series, "tzyxc"))}
    )
    grids = [grid_in_hdf5(f"all.h5:/f{i}") for i in range(len(series))]
    (folder / "all.xdmf").write_text(xdmf(grids))


def vtk_files(folder, series, suffix, *settings):
    """Written by VTK itself."""
    model = pytest.importorskip("vtkmodules.vtkCommonDataModel")
    from vtkmodules import vtkIOLegacy, vtkIOXML
    from vtkmodules.util.numpy_support import numpy_to_vtk

    for i, field in enumerate(arranged(series, "tzyxc")):
        grid = model.vtkRectilinearGrid()
        grid.SetDimensions(len(X), len(Y), len(Z))
        for axis, points in GRID.items():
            getattr(grid, f"Set{axis.upper()}Coordinates")(numpy_to_vtk(points, deep=True))
        for name, values in {"p": field[..., 0].ravel(), "Velocity": field.reshape(-1, 3)}.items():
            array = numpy_to_vtk(values, deep=True)
            array.SetName(name)
            grid.GetPointData().AddArray(array)
        grid.GetPointData().SetActiveScalars("p")
        if i % 2:
            grid.GetPointData().SetActiveVectors("Velocity")
        legacy = suffix == "vtk"
        writer = (
            vtkIOLegacy.vtkRectilinearGridWriter if legacy else vtkIOXML.vtkXMLRectilinearGridWriter
        )()
        for setting in settings:
            getattr(writer, setting)()
        writer.SetFileName(str(folder / f"flow{i}.{suffix}"))
        writer.SetInputData(grid)
        writer.Write()


def vtk(*settings):
    return lambda folder, series: vtk_files(folder, series, *settings)


def tecplot_volume(folder, series):
    y, z, x = np.meshgrid(Y, Z, X, indexing="ij")
    for i, field in enumerate(series):
        header = 'VARIABLES = "X"\n"Y"\n"Z"\n"U"\n"V"\n"W"\nZONE I=16, J=10, K=13, F=POINT'
        rows = np.reshape([x, y, z, *field], (6, -1)).T
        np.savetxt(folder / f"flow{i}.dat", rows, "%17.9e", header=header, comments="")


GRIDDED = {
    **{
        writer.__name__: writer
        for writer in (
            netcdf4,
            netcdf3_a_file_each,
            zarr_from_xarray,
            plain_zarr,
            hdf5_groups,
            hdf5_two_cameras,
            packed_netcdf_named_h5,
            backward,
            repeated_end_points,
            matlab5_wall_normal_z,
            matlab73,
            npy_with_a_layout_file,
            streamwise_y_wall_normal_x,
            jhtdb,
            channelflow,
            xcompact3d,
            xdmf_over_hdf5,
            tecplot_volume,
        )
    },
    "big-endian raw": partial(xcompact3d, dtype=">f4"),
    "vtk text": vtk("vtk"),
    "vtk binary": vtk("vtk", "SetFileTypeToBinary"),
    "vtr": vtk("vtr"),
    "vtr raw": vtk("vtr", "EncodeAppendedDataOff", "SetHeaderTypeToUInt64"),
    "vtr inline": vtk("vtr", "SetDataModeToBinary", "SetCompressorTypeToNone"),
    "vtr text": vtk("vtr", "SetDataModeToAscii"),
}
